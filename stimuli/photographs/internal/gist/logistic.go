package gist

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"
)

// Sample is an image's features and its class, numbered from 0.
type Sample struct {
	Features []float64
	Class    int
}

// CrossValidate splits each class into two random folds, classifies each fold by a model fitted to
// the other, and reports which samples were classified correctly. Every class needs two samples.
func CrossValidate(samples []Sample, classCount int, random *rand.Rand) ([]bool, error) {
	foldIndices, classSizes := make([]int, len(samples)), make([]int, classCount)
	var folds [2][]Sample
	for _, i := range random.Perm(len(samples)) {
		foldIndices[i] = classSizes[samples[i].Class] % 2
		classSizes[samples[i].Class]++
		folds[foldIndices[i]] = append(folds[foldIndices[i]], samples[i])
	}
	isCorrect := make([]bool, len(samples))
	for fold := range folds {
		c, err := fitClassifier(folds[1-fold], classCount)
		if err != nil {
			return nil, err
		}
		for i, s := range samples {
			if foldIndices[i] == fold {
				isCorrect[i] = floats.MaxIdx(c.computeLogits(s.Features)) == s.Class
			}
		}
	}
	return isCorrect, nil
}

// classifier is a multinomial logistic regression on standardized features.
type classifier struct {
	mean, sd []float64
	weights  []float64 // for each class: those of the features, then the intercept
}

// standardize returns features as z-scores, followed by 1.
func (c *classifier) standardize(features []float64) []float64 {
	z := floats.SubTo(make([]float64, len(features), len(features)+1), features, c.mean)
	floats.Div(z, c.sd)
	return append(z, 1)
}

func (c *classifier) computeLogits(features []float64) []float64 {
	return appendProducts(nil, c.weights, c.standardize(features))
}

// appendProducts appends to logits the inner product of z with each row of weights.
func appendProducts(logits, weights, z []float64) []float64 {
	for row := range slices.Chunk(weights, len(z)) {
		logits = append(logits, floats.Dot(row, z))
	}
	return logits
}

// fitClassifier minimizes Σ aᵢ (−ln p(yᵢ | zᵢ)) + ‖W‖² / 2, where aᵢ = n / (classCount × size of i's class)
// and the intercepts are not penalized. In scikit-learn that is C = 1 with balanced class weights.
func fitClassifier(samples []Sample, classCount int) (*classifier, error) {
	c, column := &classifier{}, make([]float64, len(samples))
	for j := range samples[0].Features {
		for i, s := range samples {
			column[i] = s.Features[j]
		}
		mean, sd := stat.PopMeanStdDev(column, nil)
		c.mean, c.sd = append(c.mean, mean), append(c.sd, cmp.Or(sd, 1))
	}
	n, width := float64(len(samples)), len(c.mean)+1
	rows, classSizes := make([][]float64, len(samples)), make([]float64, classCount)
	for i, s := range samples {
		rows[i] = c.standardize(s.Features)
		classSizes[s.Class]++
	}

	// evaluate returns the objective divided by n. The optimizer requests it and its gradient separately, so both are cached.
	var lastWeights, logits []float64
	value, gradient := 0.0, make([]float64, classCount*width)
	evaluate := func(weights []float64) float64 {
		if slices.Equal(lastWeights, weights) {
			return value
		}
		lastWeights = append(lastWeights[:0], weights...)
		floats.ScaleTo(gradient, 1/n, weights)
		for k := range classCount {
			gradient[(k+1)*width-1] = 0
		}
		value = floats.Dot(gradient, weights) / 2
		for i, z := range rows {
			logits = appendProducts(logits[:0], weights, z)
			class, normalizer := samples[i].Class, floats.LogSumExp(logits)
			sampleWeight := 1 / (float64(classCount) * classSizes[class])
			value += sampleWeight * (normalizer - logits[class])
			for k, logit := range logits {
				residual := math.Exp(logit - normalizer)
				if k == class {
					residual--
				}
				floats.AddScaled(gradient[k*width:][:width], sampleWeight*residual, z)
			}
		}
		return value
	}
	const tolerance, maxIterations = 1e-5, 10_000
	result, err := optimize.Minimize(
		optimize.Problem{Func: evaluate, Grad: func(dst, weights []float64) { evaluate(weights); copy(dst, gradient) }},
		make([]float64, len(gradient)), &optimize.Settings{GradientThreshold: tolerance, MajorIterations: maxIterations}, &optimize.LBFGS{})
	if err == nil {
		err = result.Status.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("a logistic classifier of gist features did not converge: %w", err)
	}
	c.weights = result.X
	return c, nil
}
