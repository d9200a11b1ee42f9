package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"xilab/internal/validate"
	"xilab/model/internal/nn"
)

// Architecture selects a network and its size.
type Architecture struct {
	Cell     string `json:"cell"`     // hgru, multiscale or convlstm; or alexnet, vgg19 or vit, which are feed-forward
	Channels int    `json:"channels"` // 0 if feed-forward
	Kernel   int    `json:"kernel"`   // side of the lateral kernels in pixels; 0 if feed-forward
	Steps    int    `json:"steps"`    // T; 1 if feed-forward
	Classes  int    `json:"classes"`
	Variant
}

// Variant holds the settings that only some networks have. All are zero in the paper's hGRU.
type Variant struct {
	// Groups, if positive, replaces the batch norms in the hGRU's cell by group norms.
	Groups int `json:"groups,omitempty"`

	// Width is the fraction of the published channels and units that each layer of a feed-forward network has.
	Width float64 `json:"width,omitempty"`
	// Dropout is the probability that training zeroes a unit, in the layers where the published network has dropout.
	Dropout float64 `json:"dropout,omitempty"`
	// Patch is the side of the ViT's patches in pixels.
	Patch int `json:"patch,omitempty"`

	// ReadsMaximum makes a recurrent network's readout use each channel's spatial maximum, in place of the paper's mean.
	ReadsMaximum bool `json:"reads_maximum,omitempty"`
	// IsSymmetric constrains each kernel of a recurrent network to equal its rotations by 90° and its reflections.
	IsSymmetric bool `json:"symmetric,omitempty"`
	// HasSignedDots gives the cue the value −1 in a recurrent network's input. In the paper both dots are 1.
	HasSignedDots bool `json:"signed_dots,omitempty"`
}

// IsFeedForward reports whether the network computes its output in one pass, with no time steps.
func (a Architecture) IsFeedForward() bool { return nn.Definitions[a.Cell].IsFeedForward() }

// CheckRecurrent returns an error if the network has no ξ.
func (a Architecture) CheckRecurrent() error {
	if a.IsFeedForward() {
		return fmt.Errorf("%s is feed-forward: it predicts a class, but has no time steps, and so no uncertainty curve and no ξ",
			nn.Definitions[a.Cell].Title)
	}
	return nil
}

// Validate returns an error for the first invalid setting.
func (a Architecture) Validate() error {
	definition := nn.Definitions[a.Cell]
	err := cmp.Or(validate.OneOf("cell", a.Cell, slices.Sorted(maps.Keys(nn.Definitions))...), validate.Range("classes", a.Classes, 2, MaxClasses))
	switch {
	case err != nil:
		return err
	case a.Groups != 0 && !definition.HasNorms:
		return validate.Errorf("groups", a.Groups, ", but %s has no norms to group", a.Cell)
	case a.Patch != 0 && !definition.HasPatches:
		return validate.Errorf("patch", a.Patch, ", but %s has no patches", a.Cell)
	case (a.ReadsMaximum || a.IsSymmetric || a.HasSignedDots) && definition.IsFeedForward():
		return fmt.Errorf("a readout from the spatial maximum, symmetric kernels and signed dots need a recurrent network, but %s is feed-forward", a.Cell)
	case definition.IsFeedForward():
		return a.validateFeedForward(definition)
	case a.Width != 0 || a.Dropout != 0:
		return fmt.Errorf("width is %g and dropout is %g, but %s has neither", a.Width, a.Dropout, a.Cell)
	case a.Kernel%2 == 0:
		return validate.Errorf("kernel", a.Kernel, "; it must be odd, so that it has a center")
	case a.Groups != 0 && a.Channels%a.Groups != 0:
		return validate.Errorf("groups", a.Groups, ", which does not divide the %d channels", a.Channels)
	}
	return cmp.Or(
		validate.Range("channels", a.Channels, 1, MaxChannels),
		validate.Range("kernel", a.Kernel, 1, MaxKernel),
		validate.Range("steps", a.Steps, 1, MaxSteps),
		validate.Range("groups", a.Groups, 0, MaxChannels),
	)
}

func (a Architecture) validateFeedForward(definition nn.Definition) error {
	if a.Steps != 1 || a.Channels != 0 || a.Kernel != 0 {
		return fmt.Errorf("%s is feed-forward, so steps must be 1, and channels and kernel 0; they are %d, %d and %d", a.Cell, a.Steps, a.Channels, a.Kernel)
	}
	err := cmp.Or(validate.Range("width", a.Width, 0.001, 1), validate.Range("dropout", a.Dropout, 0, 0.9))
	if definition.HasPatches {
		return cmp.Or(validate.Range("patch", a.Patch, 1, MaxSize), err)
	}
	return err
}

// CheckInput returns an error if a or input is invalid, or if the network cannot process an image of that size.
func (a Architecture) CheckInput(input Input) error {
	if err := cmp.Or(a.Validate(), input.Validate()); err != nil || !a.IsFeedForward() {
		return err
	}
	definition, size := nn.Definitions[a.Cell], fmt.Sprintf("%d x %d px", input.Width, input.Height)
	switch side := min(input.Height, input.Width); {
	case side < definition.MinImageSize:
		return validate.Errorf("size", side, " px, but %s needs at least %d, or pooling yields an empty feature map", definition.Title, definition.MinImageSize)
	case a.Patch > 0 && (input.Height%a.Patch != 0 || input.Width%a.Patch != 0):
		return validate.Errorf("size", size, ", which patches of %d px do not divide", a.Patch)
	case a.Patch > 0 && input.Height/a.Patch*(input.Width/a.Patch) > MaxPatches:
		return validate.Errorf("size", size, ", which gives more than %d patches of %d px", MaxPatches, a.Patch)
	}
	if count := (&Model{Architecture: a, Input: input}).CountParameters(); count > MaxParameters {
		return validate.Errorf("size", size, ", at which %s has %d parameters; the limit is %d", a.Describe(), count, MaxParameters)
	}
	return nil
}

// Describe returns a phrase such as "hGRU with 25 channels and 5 x 5 kernels".
func (a Architecture) Describe() string {
	title := nn.Definitions[a.Cell].Title
	switch {
	case a.Patch > 0:
		return fmt.Sprintf("%s with patches of %d px, at %.3g of its published width", title, a.Patch, a.Width)
	case a.IsFeedForward():
		return fmt.Sprintf("%s at %.3g of its published width", title, a.Width)
	}
	kernels := fmt.Sprintf("%d x %[1]d kernels", a.Kernel)
	if a.IsSymmetric {
		kernels = "symmetric " + kernels
	}
	text := fmt.Sprintf("%s with %d channels and %s", title, a.Channels, kernels)
	if a.Groups > 0 {
		text += fmt.Sprintf(", normalized in %d groups", a.Groups)
	}
	if a.ReadsMaximum {
		text += ", read out from its spatial maximum"
	}
	if a.HasSignedDots {
		text += ", with dots of opposite sign"
	}
	return text
}

// DescribeDuration returns a phrase for how long the network processes a stimulus, such as "for 40 time steps".
func (a Architecture) DescribeDuration() string {
	if a.IsFeedForward() {
		return "in one pass, with no time steps and no ξ"
	}
	return fmt.Sprintf("for %d time steps", a.Steps)
}
