// Package nn defines the networks, as functions that build graphs. Their gradients and their CPU and GPU code are derived from the graphs.
//
// To add a network, write a file like convlstm.go (recurrent) or vgg.go (feed-forward), and add its Definition to Definitions.
package nn

import (
	"xilab/model/internal/dataset"
	g "xilab/model/internal/graph"
)

// Definitions holds every network, by the name that checkpoints and recipes use.
var Definitions = map[string]Definition{
	"hgru":       {Title: "hGRU", StateCount: 1, HasNorms: true, step: stepHGRU},
	"multiscale": {Title: "multiscale hGRU", StateCount: 4, IsPyramid: true, HasNorms: true, step: stepMultiscale},
	"convlstm":   {Title: "ConvLSTM", StateCount: 2, MinState: -1, step: stepConvLSTM},
	"alexnet":    {Title: "AlexNet-BN", MinImageSize: 59, forward: forwardAlexNet},
	"vgg19":      {Title: "VGG-19-BN", MinImageSize: 32, forward: forwardVGG19},
	"vit":        {Title: "ViT-B", HasPatches: true, forward: forwardViT},
}

// Definition describes a recurrent cell if step is set, or a feed-forward network (SI B.2) if forward is set.
type Definition struct {
	Title string

	StateCount int     // tensors in the cell's state; the readout uses the first
	IsPyramid  bool    // each tensor has half the height and width of the one before
	MinState   float64 // a lower bound on the first tensor
	HasNorms   bool    // the cell calls cellNorm, so Config.GroupCount applies
	step       func(n *Network, drive *g.Node, state []*g.Node) (nextState []*g.Node)

	MinImageSize int  // px; below it, pooling yields an empty feature map
	HasPatches   bool // Config.PatchSize applies
	forward      func(n *Network, images featureMap) (logits *g.Node)
}

// IsFeedForward reports whether the network computes its logits in one pass.
func (d Definition) IsFeedForward() bool { return d.forward != nil }

// Config holds the validated settings of a network. model.Architecture documents them.
type Config struct {
	Definition
	Input      dataset.Layout
	ClassCount int

	StepCount, ChannelCount, KernelSize, GroupCount int  // of a recurrent network
	ReadsMaximum                                    bool // the readout uses the spatial maximum, not the mean
	IsSymmetric                                     bool // see Symmetrize

	WidthFraction, DropoutRate float64 // of a feed-forward network
	PatchSize                  int
}

// StateShape returns the shape of the drive, and of the first tensor of a cell's state.
func (c Config) StateShape(batchSize int) g.Shape {
	shape := c.Input.BatchShape(batchSize)
	shape.C = c.ChannelCount
	return shape
}

// LogitShape returns the shape of the logits, and of one-hot targets.
func (c Config) LogitShape(batchSize int) g.Shape {
	return g.Shape{N: batchSize, C: c.ClassCount, H: 1, W: 1}
}
