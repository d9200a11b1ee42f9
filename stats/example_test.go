package stats_test

import (
	"fmt"
	"log"

	"xilab/stats"
	"xilab/stats/table"
)

func Example() {
	trials, err := table.ReadFile("testdata/sim_distance.csv")
	if err != nil {
		log.Fatal(err)
	}
	result, err := stats.Regress{Formula: "xi ~ distance + (1 | outline)", Per: map[string]float64{"distance": 14}}.Run(trials)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(stats.Text(result))
	// Output:
	// Linear mixed model: xi ~ distance + (1 | outline) (REML, 251 rows, criterion 1751.44, AIC 1759.44)
	//   Term                   b     SE          95% CI  t = z      df   p (t)   p (z)
	//   (Intercept)        26.80   1.47  [23.87, 29.74]  18.28      57  < .001  < .001
	//   distance (per 14)   1.55  0.158    [1.24, 1.87]   9.85  229.03  < .001  < .001
	//
	// Random effects
	//   Group     Levels         Term  Variance    SD
	//   outline       40  (Intercept)     60.45  7.78
	//   Residual                          45.63  6.75
	//
	// distance (per 14): b = 1.55, SE = 0.158, 95% CI [1.24, 1.87], t(229.03) = 9.85, p < .001.
}
