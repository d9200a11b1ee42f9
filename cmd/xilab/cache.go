package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"xilab/experiments"
	"xilab/internal/plural"
)

type cacheCommand struct {
	Show  cacheShowCommand  `cmd:"" default:"1" help:"Show what the cache holds (the default)."`
	Prune cachePruneCommand `cmd:"" help:"Remove results from the cache, by age, size or kind."`
}

func (cacheCommand) Help() string {
	return `The cache is the directory $XILAB_CACHE, or else xilab in your user cache directory.

Examples:

	xilab cache
	xilab cache prune --older-than 30d`
}

type cacheShowCommand struct{}

func (cacheShowCommand) Help() string {
	return `Prints the number, size and age of the results of each kind.

Example:

	xilab cache show`
}

func (cacheShowCommand) Run(lab experiments.Lab) error {
	results, otherByteCount, err := lab.GetCacheUsage()
	if err != nil {
		return err
	}
	fmt.Printf("%s has %s.\n", lab.Cache, formatTotal(results))
	printUsages(results)
	if otherByteCount > 0 {
		fmt.Printf("Downloads, GPU kernels and other files take %s, and are never pruned.\n", formatByteCount(otherByteCount))
	}
	return nil
}

type cachePruneCommand struct {
	OlderThan string   `placeholder:"AGE" help:"Only results that no run has used for this long, such as 12h, 30d or 8w."`
	Keep      string   `placeholder:"SIZE" help:"Remove the least recently used results until at most this size is left, such as 500MB or 2GB."`
	Kind      []string `placeholder:"KIND" help:"Only these kinds, as 'xilab cache' names them."`
	All       bool     `help:"Everything, trained models too."`
	DryRun    bool     `help:"Print what would be removed, and remove nothing."`
}

func (cachePruneCommand) Help() string {
	return `Removes the results that meet every condition. It preserves what a running process has read or written, and any file that xilab did not
write. What is removed is computed again when it is needed.

Examples:

	xilab cache prune --older-than 30d --dry-run
	xilab cache prune --keep 2GB
	xilab cache prune --kind responses,traces`
}

func (c cachePruneCommand) Run(ctx context.Context, lab experiments.Lab) error {
	if hasCondition := c.OlderThan != "" || c.Keep != "" || len(c.Kind) > 0; hasCondition == c.All {
		return errors.New("say what to remove: any of --older-than, --keep and --kind, or else --all")
	}
	age, ageErr := parseQuantity("--older-than", c.OlderThan, ageUnits)
	keep, keepErr := parseQuantity("--keep", c.Keep, sizeUnits)
	if err := errors.Join(ageErr, keepErr); err != nil {
		return err
	}
	const maxAge, maxSize = math.MaxInt32, 1e18 // seconds and bytes, which keep the conversions in range
	removed, inUse, err := lab.Prune(ctx, experiments.PruneOptions{
		Kinds: c.Kind, MinAge: time.Duration(min(age, maxAge)) * time.Second, MaxByteCount: int64(min(keep, maxSize)), DryRun: c.DryRun,
	})
	if err != nil && len(removed) == 0 {
		return err
	}
	verb := "Removed"
	if c.DryRun {
		verb = "Would remove"
	}
	fmt.Printf("%s %s.\n", verb, formatTotal(removed))
	printUsages(removed)
	if len(inUse) > 0 {
		fmt.Printf("Preserved, as a run is using them: %s.\n", formatTotal(inUse))
	}
	return err
}

type unit struct {
	symbol string
	size   float64
}

// ageUnits are in seconds.
var ageUnits = []unit{{"h", 3600}, {"d", 24 * 3600}, {"w", 7 * 24 * 3600}}

var sizeUnits = []unit{{"B", 1}, {"kB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12}}

var quantityPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(\w+)$`)

// parseQuantity parses text, such as "1.5GB", as a multiple of one of units. Empty text is 0.
func parseQuantity(flag, text string, units []unit) (float64, error) {
	if text == "" {
		return 0, nil
	}
	var symbols []string
	for _, u := range units {
		if parts := quantityPattern.FindStringSubmatch(text); parts != nil && strings.EqualFold(parts[2], u.symbol) {
			number, err := strconv.ParseFloat(parts[1], 64)
			return number * u.size, err
		}
		symbols = append(symbols, u.symbol)
	}
	return 0, fmt.Errorf("%s is %q; it must be a number and one of the units %s", flag, text, strings.Join(symbols, ", "))
}

func formatByteCount(n int64) string {
	u := sizeUnits[0]
	for _, larger := range sizeUnits {
		if float64(n) >= 0.9995*larger.size { // which rounds to 1
			u = larger
		}
	}
	return fmt.Sprintf("%.3g %s", float64(n)/u.size, u.symbol)
}

func formatTotal(all []experiments.CacheUsage) string {
	itemCount, size := 0, int64(0)
	for _, usage := range all {
		itemCount, size = itemCount+usage.ItemCount, size+usage.ByteCount
	}
	return plural.FormatCount(itemCount, "item") + ", " + formatByteCount(size)
}

func printUsages(all []experiments.CacheUsage) {
	if len(all) == 0 {
		return
	}
	w := newTabWriter()
	defer w.Flush()
	fmt.Fprintln(w, "  kind\titems\tsize\tlast used\tdescription")
	for _, usage := range all {
		used := usage.OldestUse.Format(time.DateOnly)
		if newest := usage.NewestUse.Format(time.DateOnly); newest != used {
			used += " to " + newest
		}
		fmt.Fprintf(w, "  %s\t%d\t%s\t%s\t%s\n", usage.Kind, usage.ItemCount, formatByteCount(usage.ByteCount), used, usage.Description)
	}
}
