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

	"github.com/holode/holode/internal/vec"
)

var (
	peerLine = regexp.MustCompile(`(?m)^(\w+)\t(.+)\t([\d.]+) us\r?$`)
	ourLine  = regexp.MustCompile(`(?m)^Benchmark\w+/(\S+?)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op`)
)

// A timing is the time of one call, in microseconds.
type timing struct {
	name string // of a workload of ours, or of a peer
	time float64
}

func main() {
	log.SetFlags(0)
	python := flag.String("python", "python", "the interpreter that has the peers")
	flag.Parse()

	peers := fastestPeers(*python)
	tuned := benchmark("./bench", "Peer")
	fit := benchmark("./cmd/holode", "FitShear/^2000$")[0]
	others := [][]timing{
		benchmark("./bench", "Peer", "GOMAXPROCS=1"),
		benchmark("./bench", "Peer", "GODEBUG=cpu.avx512f=off"),
		benchmark("./bench", "Peer", "GODEBUG=cpu.avx2=off"),
	}

	fmt.Printf("| Workload | Fastest peer | Its µs | holode, %s | Ratio | One core | AVX2 | Portable |\n", vec.Path())
	fmt.Println("|---|---|---|---|---|---|---|---|")
	for i, ours := range tuned {
		workload, _, _ := strings.Cut(ours.name, "-")
		peer := peers[workload]
		fmt.Printf("| `%s` | %s | %.0f | %.0f | %.1f× |", ours.name, peer.name, peer.time, ours.time, peer.time/ours.time)
		for _, other := range others {
			fmt.Printf(" %.0f |", other[i].time)
		}
		fmt.Println()
	}
	fmt.Printf("\nA whole fit shear of 2000 points takes %.0f ms, or %.2f of the peer's jacobian calls.\n",
		fit.time/1000, fit.time/peers["jacobian"].time)
}

// fastestPeers returns the fastest peer on each workload.
func fastestPeers(python string) map[string]timing {
	fastest := map[string]timing{}
	for _, script := range []string{"with_scipy.py", "with_torch.py", "with_diffrax.py"} {
		for _, m := range peerLine.FindAllStringSubmatch(run(nil, python, "bench/peers/"+script), -1) {
			if best, ok := fastest[m[1]]; !ok || number(m[3]) < best.time {
				fastest[m[1]] = timing{m[2], number(m[3])}
			}
		}
	}
	return fastest
}

// benchmark returns the median time of each benchmark that matches the pattern.
func benchmark(pkg, pattern string, env ...string) (medians []timing) {
	const count = 5
	out := run(env, "go", "test", "-run=^$", "-bench="+pattern, "-benchtime=0.3s", fmt.Sprint("-count=", count), pkg)
	for runs := range slices.Chunk(ourLine.FindAllStringSubmatch(out, -1), count) {
		var times []float64
		for _, m := range runs {
			times = append(times, number(m[2])/1000)
		}
		slices.Sort(times)
		medians = append(medians, timing{runs[0][1], times[count/2]})
	}
	return medians
}

// run returns what a command prints, with env added to the environment.
func run(env []string, command ...string) string {
	log.Println(strings.Join(slices.Concat(env, command), " "))
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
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
