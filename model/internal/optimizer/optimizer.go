// Package optimizer implements Adam (Kingma and Ba 2015) and SGD with momentum, with PyTorch's defaults, and Muon.
//
// The update is one graph for every back end, so the state stays in the back end's memory.
// Only Muon's singular value decomposition runs on the host.
package optimizer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"xilab/internal/parallel"
	g "xilab/model/internal/graph"
	"xilab/model/internal/nn"
)

const beta1, beta2, adamEpsilon = 0.9, 0.999, 1e-8

// Config selects the update rule. The zero value is Adam.
type Config struct {
	UseSGD   bool
	Momentum float64 // of SGD
	UseMuon  bool    // for the hidden weights; ignored with UseSGD
}

// Optimizer updates a network's parameters.
type Optimizer struct {
	backend     g.Backend
	parameters  []*nn.Weight
	muonIndexes []int // of the parameters that take Muon's step instead of Adam's
	env         g.Env

	firstMoments, secondMoments, gradients, addends []*g.Node // for each parameter
	scale, learningRate, firstBias, secondBias      *g.Node
	add, gradientNorm, update, stateNorm            g.Program
}

// State is immutable. Each slice has a value for each parameter.
type State struct {
	StepCount int
	// The moments are running averages of the gradient and of its square. SGD has only its velocity, in FirstMoments.
	Parameters, FirstMoments, SecondMoments []g.Value
	SquaredNorm                             float64 // of the parameters and second moments; not finite after an overflow
}

// New compiles the update of parameters for backend, which must compute in float64. With config.UseMuon, the parameters in
// hiddenWeightNames take Muon's step.
func New(backend g.Backend, config Config, parameters []*nn.Weight, hiddenWeightNames []string) *Optimizer {
	o := &Optimizer{
		backend: backend, parameters: parameters, env: g.Env{},
		scale: g.Input(g.Scalar), learningRate: g.Input(g.Scalar), firstBias: g.Input(g.Scalar), secondBias: g.Input(g.Scalar),
	}
	newInputs := func() (inputs []*g.Node) {
		for _, w := range parameters {
			inputs = append(inputs, g.Input(w.Node.Shape))
		}
		return inputs
	}
	o.firstMoments, o.secondMoments, o.gradients, o.addends = newInputs(), newInputs(), newInputs(), newInputs()
	var sums, updated []*g.Node
	for i, w := range parameters {
		usesMuon := config.UseMuon && !config.UseSGD && slices.Contains(hiddenWeightNames, w.Name)
		if usesMuon {
			o.muonIndexes = append(o.muonIndexes, i)
		}
		sums, updated = append(sums, g.Add(o.gradients[i], o.addends[i])), append(updated, o.buildUpdate(config, i, usesMuon)...)
	}
	o.add, o.update = backend.Compile(sums), backend.Compile(updated)
	o.gradientNorm = backend.Compile([]*g.Node{g.SumSquares(o.gradients)})
	o.stateNorm = backend.Compile([]*g.Node{g.SumSquares(slices.Concat(nn.GetNodes(parameters), o.secondMoments))})
	return o
}

// buildUpdate returns the next value, first moment and second moment of parameter i.
// With usesMuon it returns, instead of the value, Nesterov's momentum, which ApplyUpdate orthogonalizes.
func (o *Optimizer) buildUpdate(config Config, i int, usesMuon bool) []*g.Node {
	first, second, gradient := o.firstMoments[i], o.secondMoments[i], g.Mul(o.scale, o.gradients[i])
	var direction *g.Node
	if config.UseSGD {
		first = g.Add(g.Scale(config.Momentum, first), gradient)
		direction = first
	} else {
		// 1 − β is a constant expression, which is exact. Computed at run time it rounds differently, and changes the trained weights.
		first = g.Add(g.Scale(beta1, first), g.Scale(1-beta1, gradient))
		second = g.Add(g.Scale(beta2, second), g.Mul(g.Scale(1-beta2, gradient), gradient))
		direction = g.Div(g.Div(first, o.firstBias), g.Shift(g.Pow(g.Div(second, o.secondBias), 0.5), adamEpsilon))
	}
	value := g.RoundToFloat32(g.Add(o.parameters[i].Node, g.Mul(g.Scale(-1, o.learningRate), direction)))
	if usesMuon {
		value = g.Add(g.Scale(beta1, first), g.Mul(g.Scale(1-beta1, o.scale), o.gradients[i]))
	}
	return []*g.Node{value, g.RoundToFloat32(first), g.RoundToFloat32(second)}
}

// UploadState returns the state after stepCount steps. A moment that is absent is zero.
func (o *Optimizer) UploadState(stepCount int, parameters, firstMoments, secondMoments nn.Tensors) State {
	upload := func(source nn.Tensors) (values []g.Value) {
		for _, w := range o.parameters {
			t := source[w.Name]
			if t == nil {
				t = g.Zeros(w.Node.Shape)
			}
			values = append(values, o.backend.Upload(t))
		}
		return values
	}
	return o.measureState(State{stepCount, upload(parameters), upload(firstMoments), upload(secondMoments), 0})
}

// Download returns one of a state's slices, by parameter name.
func (o *Optimizer) Download(values []g.Value) nn.Tensors {
	downloaded := nn.Tensors{}
	for i, w := range o.parameters {
		downloaded[w.Name] = o.backend.Download(values[i])
	}
	return downloaded
}

// FreeState frees the values of state.
func (o *Optimizer) FreeState(state State) {
	o.backend.Free(slices.Concat(state.Parameters, state.FirstMoments, state.SecondMoments)...)
}

func (o *Optimizer) bindState(state State) {
	o.env.Bind(nn.GetNodes(o.parameters), state.Parameters)
	o.env.Bind(o.firstMoments, state.FirstMoments)
	o.env.Bind(o.secondMoments, state.SecondMoments)
}

// measureState sets state.SquaredNorm. Its download waits for the back end, after which other back ends may read the state.
func (o *Optimizer) measureState(state State) State {
	o.bindState(state)
	out := g.ValueQueue(o.stateNorm.Run(o.env))
	state.SquaredNorm = out.DownloadNext(o.backend).Data[0]
	return state
}

// SumGradients adds the gradients of the micro-batches in order, and frees them. It returns the sum, projected
// onto symmetric kernels where the network has them, and its Euclidean norm.
func (o *Optimizer) SumGradients(microBatches [][]g.Value) (sum []g.Value, norm float64) {
	sum, consumed := microBatches[0], []g.Value(nil)
	for _, addends := range microBatches[1:] {
		o.env.Bind(o.gradients, sum)
		o.env.Bind(o.addends, addends)
		sum, consumed = o.add.Run(o.env), slices.Concat(consumed, sum, addends)
	}
	for i, w := range o.parameters {
		if w.IsSymmetric { // every update rule preserves a symmetry that all its gradients have
			projected := o.backend.Download(sum[i]).Clone()
			nn.Symmetrize(projected)
			sum[i], consumed = o.backend.Upload(projected), append(consumed, sum[i])
		}
	}
	o.env.Bind(o.gradients, sum)
	out := g.ValueQueue(o.gradientNorm.Run(o.env))
	norm = math.Sqrt(out.DownloadNext(o.backend).Data[0])
	o.backend.Free(consumed...) // only after the download has waited, as other back ends own some of them
	return sum, norm
}

// ApplyUpdate returns the state after one descent step on scale · gradients, and frees gradients.
func (o *Optimizer) ApplyUpdate(state State, gradients []g.Value, scale, learningRate float64) State {
	b, next := o.backend, State{StepCount: state.StepCount + 1}
	defer b.Free(gradients...)
	// Adam's bias corrections: the fraction of its full weight that each average has after stepCount steps.
	firstBias, secondBias := 1-math.Pow(beta1, float64(next.StepCount)), 1-math.Pow(beta2, float64(next.StepCount))
	for node, number := range map[*g.Node]float64{o.scale: scale, o.learningRate: learningRate, o.firstBias: firstBias, o.secondBias: secondBias} {
		o.env[node] = b.Upload(g.Number(number))
		defer b.Free(o.env[node])
	}
	o.bindState(state)
	o.env.Bind(o.gradients, gradients)
	for updated := range slices.Chunk(o.update.Run(o.env), 3) {
		next.Parameters = append(next.Parameters, updated[0])
		next.FirstMoments, next.SecondMoments = append(next.FirstMoments, updated[1]), append(next.SecondMoments, updated[2])
	}
	var values, momenta []*g.Tensor
	for _, i := range o.muonIndexes {
		values, momenta = append(values, b.Download(state.Parameters[i]).Clone()), append(momenta, b.Download(next.Parameters[i]))
	}
	_ = parallel.ForEach(context.Background(), len(values), parallel.Options{}, func(_ context.Context, _, j int) error { // it cannot fail
		floats.AddScaled(values[j].Data, -learningRate, orthogonalize(momenta[j]))
		nn.RoundInPlace(values[j].Data)
		return nil
	})
	for j, i := range o.muonIndexes {
		b.Free(next.Parameters[i])
		next.Parameters[i] = b.Upload(values[j])
	}
	return o.measureState(next)
}

// orthogonalize returns the step of Muon (Jordan et al. 2024): t, as a matrix with a row
// for each filter, with all its singular values made equal. Activations here are all
// positive, so a raw gradient points mostly along their mean and the filters' other
// directions learn slowly. The root mean square is 0.2, about that of Adam's step.
func orthogonalize(t *g.Tensor) []float64 {
	const rootMeanSquare, rankTolerance = 0.2, 1e-7
	rowCount, columnCount := t.Shape.N, len(t.Data)/t.Shape.N
	step := mat.NewDense(rowCount, columnCount, nil)
	var svd mat.SVD
	if !svd.Factorize(mat.NewDense(rowCount, columnCount, t.Data), mat.SVDThin) {
		panic("optimizer: the SVD of a finite gradient failed")
	}
	if rank := svd.Rank(rankTolerance); rank > 0 {
		var u, v mat.Dense
		svd.UTo(&u)
		svd.VTo(&v)
		step.Mul(u.Slice(0, rowCount, 0, rank), v.Slice(0, columnCount, 0, rank).T())
		step.Scale(rootMeanSquare*math.Sqrt(float64(max(rowCount, columnCount))), step)
	}
	return step.RawMatrix().Data
}
