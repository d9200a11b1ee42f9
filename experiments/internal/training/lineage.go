package training

import (
	"cmp"
	"os"
	"slices"

	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/sliceutil"
)

// LineageStage caches the lineage of a training stage: the keys of its predecessors. A finished stage is keyed by the device that
// finished it, and an unfinished one by its common key, so that any device can resume it. It must then continue from the same
// predecessors, whichever device trained them.
var LineageStage = cache.Stage{Name: "routes", Version: 1}

// CheckpointSuffix is the file extension of an unfinished stage's checkpoint.
const CheckpointSuffix = ".checkpoint"

// ResolveStageKeys maps the device-independent commonKeys to per-device cache keys, reusing the keys that a finished or checkpointed stage
// recorded for its predecessors.
func ResolveStageKeys(env env.Env, commonKeys []cache.Key) []cache.Key {
	keys := sliceutil.Map(commonKeys, env.GetDeviceKey)
	for i, key := range slices.Backward(keys) {
		lineageKey := LineageStage.Key(key)
		if !IsStageCached(env, key) {
			if _, err := os.Stat(env.GetCache().Path(commonKeys[i], CheckpointSuffix)); err != nil {
				continue
			}
			lineageKey = LineageStage.Key(commonKeys[i], CheckpointSuffix)
		}
		predecessors, _ := cache.Get[[]cache.Key](env.GetCache(), lineageKey)
		copy(keys, predecessors)
		break
	}
	return keys
}

// recordLineage stores predecessors as the lineage of a starting stage, under both its per-device key and its commonKey.
func recordLineage(env env.Env, commonKey, key cache.Key, predecessors []cache.Key) error {
	store := env.GetCache()
	return cmp.Or(store.Put(LineageStage.Key(key), predecessors), store.Put(LineageStage.Key(commonKey, CheckpointSuffix), predecessors))
}
