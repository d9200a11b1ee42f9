package experiments

import "testing"

func TestFixationFollowsEXIFOrientation(t *testing.T) {
	// The file holds 16 x 24 pixels, which its EXIF orientation turns to 24 x 16.
	options := MapOptions{Source: "../internal/imageio/testdata/turned/6.jpg", NoPrepare: true}
	if got, err := options.convertPixelToCanvas([2]int{20, 4}); got != [2]int{128, 42} || err != nil {
		t.Errorf("got %v and %v; expected 150 × (20.5 / 24, 4.5 / 16)", got, err)
	}
}
