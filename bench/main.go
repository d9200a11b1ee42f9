// Command bench times xilab and PyTorch on the same jobs, in alternation, and prints a table.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"xilab/internal/validate"
	"xilab/model/diagnostics"
)

type job struct {
	name string
	diagnostics.Benchmark
}

func newBenchmark(size, stepCount, channelCount, kernelSize, batchSize int) diagnostics.Benchmark {
	return diagnostics.Benchmark{Height: size, Width: size, StepCount: stepCount, ChannelCount: channelCount, KernelSize: kernelSize, BatchSize: batchSize}
}

func newBPTTBenchmark(size, channelCount int) diagnostics.Benchmark {
	b := newBenchmark(size, 32, channelCount, 5, 16)
	b.Train, b.BPTT = true, true
	return b
}

func listJobs() []job {
	paperSize := func(batch int, change func(*diagnostics.Benchmark)) diagnostics.Benchmark {
		b := newBenchmark(150, 40, 25, 5, batch)
		change(&b)
		return b
	}
	return []job{
		{"ξ, 150 px, 25 channels, batch 1", newBenchmark(150, 40, 25, 5, 1)},
		{"ξ, 150 px, 25 channels, batch 4", newBenchmark(150, 40, 25, 5, 4)},
		{"ξ, 90 x 250 px, against 150 x 150", paperSize(4, func(b *diagnostics.Benchmark) { b.Height, b.Width = 90, 250 })},
		{"ξ, 250 x 90 px, against 150 x 150", paperSize(4, func(b *diagnostics.Benchmark) { b.Height, b.Width = 250, 90 })},
		{"ξ, map of 900, against single stimuli", paperSize(900, func(b *diagnostics.Benchmark) { b.Map, b.RunCount = true, 1 })},
		{"ξ, 64 px, 3 x 3 kernels", newBenchmark(64, 40, 25, 3, 4)},
		{"ξ, 64 px, 16 channels, 9 x 9 kernels", newBenchmark(64, 40, 16, 9, 4)},
		{"ξ, 48 px, 12 channels", newBenchmark(48, 40, 12, 5, 4)},
		{"ξ, 48 px, 16 channels", newBenchmark(48, 40, 16, 5, 4)},
		{"ξ, 58 px, 14 channels", newBenchmark(58, 40, 14, 5, 4)},
		{"ξ, 97 px, 19 channels", newBenchmark(97, 40, 19, 5, 4)},
		{"ξ, 211 px, 17 channels", newBenchmark(211, 40, 17, 5, 1)},
		{"ξ, 300 px, 32 channels", newBenchmark(300, 40, 32, 5, 1)},
		{"gradient, 150 px, 25 channels, batch 8", paperSize(8, func(b *diagnostics.Benchmark) { b.Train, b.RunCount = true, 1 })},
		{"gradient, 48 px, 16 channels, batch 8", paperSize(8, func(b *diagnostics.Benchmark) { b.Train, b.Height, b.Width, b.ChannelCount = true, 48, 48, 16 })},
		{"BPTT gradient, 48 px, 16 channels", newBPTTBenchmark(48, 16)},
		{"BPTT gradient, 75 px, 12 channels", newBPTTBenchmark(75, 12)},
	}
}

// getBaseline returns the square job of the same area that PyTorch runs. It has nothing to share within a map.
func getBaseline(b diagnostics.Benchmark) diagnostics.Benchmark {
	if b.Map {
		b.Map, b.BatchSize, b.RunCount = false, 1, 15 // more runs than usual, because the map's one run takes minutes
	}
	if b.Height != b.Width {
		b.Height, b.Width = 150, 150
	}
	return b
}

// timePyTorch returns the seconds per stimulus of the fastest way to run PyTorch.
func timePyTorch(python string, ways []string, b diagnostics.Benchmark) (float64, error) {
	args := []string{"bench/hgru_torch.py", "infer"}
	if b.BPTT {
		args[1] = "bptt"
	} else if b.Train {
		args[1] = "train"
	}
	for name, value := range map[string]int{
		"size": b.Height, "steps": b.StepCount, "batch": b.BatchSize, "channels": b.ChannelCount, "kernel": b.KernelSize, "runs": b.RunCount,
	} {
		if value > 0 {
			args = append(args, "--"+name, strconv.Itoa(value))
		}
	}
	command := exec.Command(python, append(append(args, "--ways"), ways...)...)
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return 0, fmt.Errorf("%s, which must have PyTorch: %w", python, err)
	}
	fmt.Fprintln(os.Stderr, "PyTorch:", strings.Join(strings.Fields(string(out)), " "))
	_, fastest, _ := strings.Cut(string(out), "fastest ")
	return strconv.ParseFloat(strings.TrimSpace(fastest), 64)
}

// round holds the seconds per stimulus of both programs, timed one directly after the other.
type round struct{ pyTorch, xilab float64 }

func (r round) getRatio() float64 { return r.pyTorch / r.xilab }

// timeRounds alternates between the programs, so that a change in the machine's speed affects both. It sorts the rounds by ratio.
func timeRounds(python string, ways []string, b diagnostics.Benchmark, roundCount int) (rounds []round, err error) {
	rounds = make([]round, roundCount)
	for i := range rounds {
		if rounds[i].pyTorch, err = timePyTorch(python, ways, getBaseline(b)); err != nil {
			return nil, err
		}
		if rounds[i].xilab, err = b.Run(context.Background()); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(rounds, func(a, b round) int { return cmp.Compare(a.getRatio(), b.getRatio()) })
	return rounds, nil
}

func main() {
	python := flag.String("python", "python3", "a Python that has PyTorch")
	ways := flag.String("ways", "eager,channels_last,compiled", "the ways of running PyTorch to try")
	only := flag.String("only", "", "run only the jobs whose names match this regular expression")
	roundCount := flag.Int("rounds", 3, "the number of times that the two programs alternate; the round with the median ratio is printed")
	flag.Parse()
	selected, err := regexp.Compile(*only)
	if err := cmp.Or(err, validate.Range("rounds", *roundCount, 1, 100)); err != nil {
		log.Fatal(err)
	}
	fmt.Println("| Job | PyTorch, ms | xilab, ms | Ratio | Range |\n|---|---|---|---|---|")
	for _, j := range listJobs() {
		if !selected.MatchString(j.name) {
			continue
		}
		rounds, err := timeRounds(*python, strings.Split(*ways, ","), j.Benchmark, *roundCount)
		if err != nil {
			log.Fatal(err)
		}
		median := rounds[(len(rounds)-1)/2]
		fmt.Printf("| %s | %.1f | %.1f | %.1f | %.1f to %.1f |\n",
			j.name, 1000*median.pyTorch, 1000*median.xilab, median.getRatio(), rounds[0].getRatio(), rounds[len(rounds)-1].getRatio())
	}
}
