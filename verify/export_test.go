package verify

var FitNoisyShear = fitNoisyShear
