package stats

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"xilab/internal/must"
	"xilab/internal/rank"
)

func TestBootstrapResamplesClusters(t *testing.T) {
	// With equal clusters, the bootstrap SE of a mean tends to √(Σ(mᵢ - m)²)/k over the clusters' means.
	data := parseRows("s,c,y" + strings.Repeat(" 1,a,1 1,b,1 2,a,4 2,b,2 3,a,8 3,b,4 4,a,7 4,b,5 5,a,14 5,b,4", 10))
	a := Bootstrap{Formula: "y ~ 1", Cluster: "s", Samples: 5000, Seed: 1}
	r := must.Get(a.Run(data)).(*BootstrapResult)
	must.Near(t, "SE of the mean", r.SE, math.Sqrt(16+4+1+1+16)/5, 0.04)
	if again := must.Get(a.Run(data)).(*BootstrapResult); again.CI != r.CI || !(r.CI[0] < 5 && 5 < r.CI[1]) {
		t.Errorf("got intervals %v and %v, expected equal ones that contain 5", r.CI, again.CI)
	}
	a.Formula = "y ~ c"
	d := must.Get(a.Run(data)).(*BootstrapResult)
	must.Near(t, "difference", d.Estimate, 3.6, 1e-12)
	must.Near(t, "SE of the difference", d.SE, math.Sqrt(3.6*3.6+2*1.6*1.6+0.4*0.4+6.4*6.4)/5, 0.05)
	if a.Seed = 2; must.Get(a.Run(data)).(*BootstrapResult).SE == d.SE {
		t.Error("the seed is ignored")
	}
}

func TestClusterStatisticsMatchRepeatedRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		clusters, drawCounts := factor{levels: make([]string, 4)}, []float64{1, float64(rng.IntN(3)), float64(rng.IntN(3)), 0}
		var x, y, drawnX, drawnY []float64
		for row := range 8 {
			x, y, clusters.codes = append(x, 1e6+float64(rng.IntN(3))), append(y, 0.1*float64(rng.IntN(3))), append(clusters.codes, row%4)
			for range int(drawCounts[row%4]) {
				drawnX, drawnY = append(drawnX, x[row]), append(drawnY, y[row])
			}
		}
		_, slope := stat.LinearRegression(drawnX, drawnY, nil, false)
		for name, expected := range map[string]float64{
			"mean": stat.Mean(drawnY, nil), "slope": slope,
			"pearson": rank.Correlate(drawnX, drawnY, false), "spearman": rank.Correlate(drawnX, drawnY, true),
		} {
			if actual := newClusterStatistic(name, x, y, clusters)(drawCounts); !math.IsNaN(actual) || !math.IsNaN(expected) {
				must.Near(t, name, actual, expected, 1e-9)
			}
		}
	}
}
