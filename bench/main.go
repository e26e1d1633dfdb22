// Bench times holode beside its peers in one run, and prints the ratios.
//
// From the root of the repository:
//
//	micromamba create -y -n peers -f bench/peers/environment.yml
//	micromamba run -n peers go run ./bench
//
// Without the peers, run go test -bench . ./bench.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/holode/holode/internal/vec"
)

// A timing is the time of one call of a workload.
type timing struct {
	solver       string
	microseconds float64
}

var (
	peerLine = regexp.MustCompile(`(?m)^(\w+)\t(.+)\t([\d.]+) us\r?$`)
	ourLine  = regexp.MustCompile(`(?m)^BenchmarkPeer/([a-z-]*[a-z])\S*\s+\d+\s+([\d.]+) ns/op`)
)

func main() {
	log.SetFlags(0)
	python := flag.String("python", "python", "the interpreter that has the peers")
	flag.Parse()

	fastest := map[string]timing{}
	for _, script := range []string{"with_diffrax.py", "with_torch.py", "with_scipy.py"} {
		for _, m := range peerLine.FindAllStringSubmatch(run(*python, "bench/peers/"+script), -1) {
			t := timing{m[2], number(m[3])}
			if best, ok := fastest[m[1]]; !ok || t.microseconds < best.microseconds {
				fastest[m[1]] = t
			}
		}
	}
	var names []string
	ours := map[string][]float64{}
	for _, m := range ourLine.FindAllStringSubmatch(run("go", "test", "-run=^$", "-bench=Peer", "-benchtime=0.3s", "-count=5", "./bench"), -1) {
		if ours[m[1]] == nil {
			names = append(names, m[1])
		}
		ours[m[1]] = append(ours[m[1]], number(m[2])/1000)
	}

	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	table := fmt.Sprintf("workload\tholode, %s (µs)\tfastest peer\t(µs)\tratio\n", vec.Path())
	for _, name := range names {
		slices.Sort(ours[name])
		median := ours[name][len(ours[name])/2]
		base, _, _ := strings.Cut(name, "-")
		peer := fastest[base]
		table += fmt.Sprintf("%s\t%.1f\t%s\t%.1f\t%.1f×\n", name, median, peer.solver, peer.microseconds, peer.microseconds/median)
	}
	if _, err := fmt.Fprint(w, table); err != nil || w.Flush() != nil {
		log.Fatal("cannot print the table")
	}
}

// run returns what a command prints.
func run(name string, args ...string) string {
	log.Println(name, strings.Join(args, " "))
	cmd := exec.Command(name, args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		log.Fatalf("%s%v", out, err)
	}
	return string(out)
}

func number(s string) float64 {
	v, err := strconv.ParseFloat(s, 64)
	if err != nil {
		log.Fatal(err)
	}
	return v
}
