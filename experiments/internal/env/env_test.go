package env

import (
	"testing"

	"xilab/experiments/internal/cache"
)

func TestEachInstructionSetAndGPUHasItsOwnKey(t *testing.T) {
	key := cache.Stage{Name: "responses", Version: 1}.Key("weights")
	seen := map[cache.Key]bool{Env{RemoteGPU: "H100"}.GetDeviceKey(key): true, Env{RemoteGPU: "A100"}.GetDeviceKey(key): true}
	for _, instructionSet := range []string{"AVX2", "amd64", "arm64"} {
		actual := getInstructionSetKey(key, instructionSet)
		if actual.Stage != key.Stage || (actual == key) != (instructionSet == "AVX2") {
			t.Errorf("%s maps %v to %v", instructionSet, key, actual)
		}
		seen[actual] = true
	}
	if len(seen) != 5 {
		t.Errorf("5 devices have %d keys", len(seen))
	}
}
