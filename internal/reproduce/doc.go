// Package reproduce repeats the experiments of two papers, and draws their figures:
// [Shear] those of arXiv:2004.12112, and [BTZ] those of arXiv:2108.07161.
package reproduce
