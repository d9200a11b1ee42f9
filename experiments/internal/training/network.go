package training

import (
	"fmt"
	"reflect"
	"strings"

	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/validate"
	"xilab/model"
)

// networkChoice holds the keys that select a network, of which a recipe has exactly one. Each key is a name in package model.
type networkChoice struct {
	HGRU       *hgruSettings        `json:"hgru"`       // the paper's cell
	Multiscale *hgruSettings        `json:"multiscale"` // coupled hGRUs at several resolutions
	ConvLSTM   *recurrentSettings   `json:"convlstm"`   // a convolutional LSTM
	AlexNet    *feedForwardSettings `json:"alexnet"`    // AlexNet with batch norm
	VGG19      *feedForwardSettings `json:"vgg19"`      // VGG-19 with batch norm
	ViT        *vitSettings         `json:"vit"`        // a vision transformer
}

// networkSettings is implemented by each field of networkChoice.
type networkSettings interface {
	toArchitecture(name string) model.Architecture
}

var networkKeys = sliceutil.Map(reflect.VisibleFields(reflect.TypeFor[networkChoice]()), func(f reflect.StructField) string { return f.Tag.Get("json") })

// getArchitecture returns the validated architecture of the selected network. recipe is the node from which c was decoded.
func (c networkChoice) getArchitecture(recipe *yamlconfig.Node) (model.Architecture, error) {
	for i, key := range networkKeys {
		if field := reflect.ValueOf(c).Field(i); !field.IsNil() {
			architecture := field.Interface().(networkSettings).toArchitecture(key)
			return architecture, recipe.Get(key).WrapWithPosition(architecture.Validate())
		}
	}
	return model.Architecture{}, fmt.Errorf("the recipe needs a network: one of the keys %s; or from, and a trained model", strings.Join(networkKeys, ", "))
}

// recurrentSettings holds the keys common to the recurrent networks.
type recurrentSettings struct {
	ChannelCount int     `json:"channels"` // of the state
	KernelSize   int     `json:"kernel"`   // the side of the lateral kernels, in px
	StepCount    int     `json:"steps"`    // T, the number of time steps
	ClassCount   int     `json:"classes"`  // the number of labels
	Readout      readout `json:"readout"`  // mean or max
	// each kernel equals its rotations by 90° and its reflections
	IsSymmetric bool `json:"symmetric"`
	// the cue is −1 in the input, and the fixation dot 1
	HasSignedDots bool `json:"signed_dots"`
}

// readout names how the state is pooled over pixels.
type readout string

const meanReadout, maxReadout readout = "mean", "max"

func (s *recurrentSettings) Validate() error {
	return validate.OneOf("readout", string(s.Readout), string(meanReadout), string(maxReadout))
}

func (s *recurrentSettings) SetDefaults() {
	*s = recurrentSettings{ChannelCount: 25, KernelSize: 5, StepCount: 40, ClassCount: 2, Readout: meanReadout}
}

func (s *recurrentSettings) toArchitecture(name string) model.Architecture {
	return model.Architecture{
		Cell: name, Channels: s.ChannelCount, Kernel: s.KernelSize, Steps: s.StepCount, Classes: s.ClassCount,
		Variant: model.Variant{ReadsMaximum: s.Readout == maxReadout, IsSymmetric: s.IsSymmetric, HasSignedDots: s.HasSignedDots},
	}
}

type hgruSettings struct {
	recurrentSettings
	GroupCount int `json:"groups"` // of group norm; 0 means batch norm
}

func (s *hgruSettings) toArchitecture(name string) model.Architecture {
	architecture := s.recurrentSettings.toArchitecture(name)
	architecture.Groups = s.GroupCount
	return architecture
}

// feedForwardSettings holds the keys common to the feed-forward networks.
type feedForwardSettings struct {
	Width      float64 `json:"width"`   // the fraction of the full width
	Dropout    float64 `json:"dropout"` // the probability of dropping a unit
	ClassCount int     `json:"classes"` // the number of labels
}

func (s *feedForwardSettings) SetDefaults() {
	*s = feedForwardSettings{Width: 1, Dropout: 0.5, ClassCount: 2}
}

func (s *feedForwardSettings) toArchitecture(name string) model.Architecture {
	return model.Architecture{Cell: name, Steps: 1, Classes: s.ClassCount, Variant: model.Variant{Width: s.Width, Dropout: s.Dropout}}
}

type vitSettings struct {
	feedForwardSettings
	PatchSize int `json:"patch"` // the side of a patch, in px
}

func (s *vitSettings) SetDefaults() {
	s.feedForwardSettings.SetDefaults()
	s.Dropout, s.PatchSize = 0.1, 10
}

func (s *vitSettings) toArchitecture(name string) model.Architecture {
	architecture := s.feedForwardSettings.toArchitecture(name)
	architecture.Patch = s.PatchSize
	return architecture
}
