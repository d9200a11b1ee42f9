package apa

import (
	"math"
	"testing"
)

func TestFormatting(t *testing.T) {
	for _, c := range [][2]string{
		{FormatNumber(1.456), "1.46"}, {FormatNumber(-0.01234), "-0.0123"}, {FormatNumber(2.5e-7), "2.50e-07"}, {FormatNumber(0), "0.00"},
		{FormatStatistic(-0.001), "0.00"}, {FormatFraction(-0.456), "-.46"}, {FormatFraction(1), "1.00"}, {FormatFraction(math.NaN()), "n/a"},
		{FormatDF(100), "100"}, {FormatDF(17.004), "17"}, {FormatDF(55.309), "55.31"},
		{FormatPClause(0.0305), "p = .030"}, {FormatPClause(0.00099), "p < .001"}, {FormatPClause(1), "p > .999"},
		{FormatTruncatedList([]string{"a", "b", "c", "d", "e", "f", "g"}), "a, b, c, d, e and 2 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, expected %s", c[0], c[1])
		}
	}
}
