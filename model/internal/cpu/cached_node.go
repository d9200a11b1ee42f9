package cpu

import (
	"xilab/model/internal/graph"
)

// cachedNode is a node that is not a field. It keeps its value while its arguments are the identical tensors, so a value that
// depends only on the weights is computed once, not at every time step.
type cachedNode struct {
	node     *graph.Node
	supplied bool
	isOutput bool
	source   *op // the reduction that gives its value, if any
	args     []*cachedNode

	value        *graph.Tensor
	argValues    []*graph.Tensor
	validatedRun int // the last run in which value was validated
	stage        int // firstStage plus 1; 0 until computed
}

// getValue returns the value in the given run, or nil if s is nil.
func (s *cachedNode) getValue(run int, env graph.Env) *graph.Tensor {
	switch {
	case s == nil:
		return nil
	case s.validatedRun == run || s.source != nil:
	case s.supplied:
		s.value = env[s.node].(*graph.Tensor)
	default:
		if changed := refreshValues(&s.argValues, s.args, run, env); changed || s.value == nil {
			graph.ApplyInto(s.resetValue(), s.node, s.argValues...)
		}
	}
	s.validatedRun = run
	return s.value
}

// resetValue sets the value to a new tensor of zeros, and returns it. Only an output outlives its run, so any other node reuses its storage.
func (s *cachedNode) resetValue() *graph.Tensor {
	if s.isOutput || s.value == nil {
		s.value = graph.Zeros(s.node.Shape)
	} else {
		s.value = new(*s.value)
		clear(s.value.Data)
	}
	return s.value
}

// refreshValues stores the current values of nodes in cached, and reports whether any has changed.
func refreshValues(cached *[]*graph.Tensor, nodes []*cachedNode, run int, env graph.Env) (changed bool) {
	if *cached == nil {
		*cached = make([]*graph.Tensor, len(nodes))
	}
	for i, s := range nodes {
		if current := s.getValue(run, env); current != (*cached)[i] {
			(*cached)[i], changed = current, true
		}
	}
	return changed
}

// firstStage returns the first stage that can use s: the one after the last reduction that s depends on.
func (s *cachedNode) firstStage() int {
	if s == nil {
		return 0
	}
	if s.stage == 0 {
		s.stage = 1
		if s.source != nil {
			s.stage = s.source.stage + 2
		}
		for _, a := range s.args {
			s.stage = max(s.stage, a.firstStage()+1)
		}
	}
	return s.stage - 1
}
