package stimuli

import "math/rand/v2"

// StreamSeed identifies a random stream.
type StreamSeed uint64

// Derive returns the seed of the substream with the given index, by the SplitMix64 finalizer.
func (s StreamSeed) Derive(index int) StreamSeed {
	z := uint64(s)*0xd1342543de82ef95 + (uint64(index)+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return StreamSeed(z ^ z>>31)
}

// NewRandom returns a generator at the start of the stream.
func (s StreamSeed) NewRandom() *rand.Rand {
	return rand.New(rand.NewPCG(uint64(s), uint64(s.Derive(-1))))
}
