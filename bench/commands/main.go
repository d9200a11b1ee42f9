//go:build linux

// Command commands times each xilab command end to end, on inputs of 0.1, 1 and 10 times a typical size, and prints a table. Each run
// starts in an empty directory with an empty cache.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A job is a command to time. Each # in its arguments is replaced by the input size.
type job struct {
	name         string
	sizes        inputSizes                    // empty if the command has none
	writeInput   func(dir string, n int) error // may be nil
	setupCommand string                        // an untimed setup command
	command      string
}

type inputSizes struct {
	values      []int  // small, typical and large
	description string // describes the typical size
}

func newDecadeSizes(typical int, unit string) inputSizes {
	return inputSizes{[]int{typical / 10, typical, 10 * typical}, fmt.Sprint(typical, " ", unit)}
}

type resourceUsage struct {
	wall, cpu time.Duration
	peakBytes int64 // peak resident set size
}

func (c resourceUsage) String() string {
	return fmt.Sprintf("%.2f s, %d MB", c.wall.Seconds(), c.peakBytes/1e6)
}

// runCommand runs xilab in dir, and measures its resource usage.
func runCommand(xilab, dir, arguments string, n int) (resourceUsage, error) {
	command := exec.Command(xilab, strings.Fields(strings.ReplaceAll(arguments, "#", strconv.Itoa(n)))...)
	command.Dir, command.Env = dir, append(os.Environ(), "XILAB_CACHE="+filepath.Join(dir, "cache"))
	var stderr strings.Builder
	command.Stderr = &stderr
	start := time.Now()
	if err := command.Run(); err != nil {
		return resourceUsage{}, fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	state := command.ProcessState
	return resourceUsage{time.Since(start), state.UserTime() + state.SystemTime(), 1024 * state.SysUsage().(*syscall.Rusage).Maxrss}, nil
}

func (j job) measure(xilab string, n int) (resourceUsage, error) {
	dir, err := os.MkdirTemp("", "xilab-bench-")
	if err != nil {
		return resourceUsage{}, err
	}
	defer os.RemoveAll(dir)
	if j.writeInput != nil {
		if err := j.writeInput(dir, n); err != nil {
			return resourceUsage{}, err
		}
	}
	if j.setupCommand != "" {
		if _, err := runCommand(xilab, dir, j.setupCommand, n); err != nil {
			return resourceUsage{}, err
		}
	}
	return runCommand(xilab, dir, j.command, n)
}

// measureRow times the job at each size, and returns its table row. Growth is the ratio of the large input's time to the typical input's.
func (j job) measureRow(xilab string) (string, error) {
	if j.sizes.values == nil {
		c, err := j.measure(xilab, 0)
		return fmt.Sprintf("| %s | | | %s | | | |", j.name, c), err
	}
	var usages []resourceUsage
	for _, n := range j.sizes.values {
		c, err := j.measure(xilab, n)
		if err != nil {
			return "", err
		}
		usages = append(usages, c)
	}
	typical, large := usages[1], usages[2]
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %.1f | %.1f |", j.name, j.sizes.description, usages[0], typical, large,
		large.wall.Seconds()/typical.wall.Seconds(), large.cpu.Seconds()/large.wall.Seconds()), nil
}

func main() {
	program := flag.String("xilab", "xilab", "the program to time")
	only := flag.String("only", "", "run only the jobs whose names match this regular expression")
	flag.Parse()
	namePattern, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("| Command | Usual size | A tenth | Usual | Ten times | Growth | Cores busy |\n|---|---|---|---|---|---|---|")
	for _, j := range jobs {
		if !namePattern.MatchString(j.name) {
			continue
		}
		row, err := j.measureRow(*program)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row)
	}
}
