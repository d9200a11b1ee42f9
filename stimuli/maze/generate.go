package maze

import (
	"math/rand/v2"

	"xilab/stimuli/geom"
)

// A maze is a spanning tree. Its nodes are the squares with an even row and an even column, and its edges, the passages, lie between them.

// directions are the offsets of a square's four neighbors.
var directions = [4][2]int{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}

// listPassageOffsets returns the index offsets from node to the passages that lead to another node of grid, in offsets[:count].
func listPassageOffsets(grid geom.Mask, node int) (offsets [4]int, count int) {
	for _, direction := range directions {
		if x, y := node%grid.Width+2*direction[0], node/grid.Width+2*direction[1]; 0 <= x && x < grid.Width && 0 <= y && y < grid.Height {
			offsets[count] = direction[1]*grid.Width + direction[0]
			count++
		}
	}
	return offsets, count
}

func sampleNode(grid geom.Mask, random *rand.Rand) int {
	return 2*random.IntN(grid.Height/2+1)*grid.Width + 2*random.IntN(grid.Width/2+1)
}

func carveDepthFirst(grid geom.Mask, random *rand.Rand) {
	for stack := []int{sampleNode(grid, random)}; len(stack) > 0; {
		node := stack[len(stack)-1]
		grid.Pix[node] = true
		offsets, count := listPassageOffsets(grid, node)
		unvisited := offsets[:0]
		for _, offset := range offsets[:count] {
			if !grid.Pix[node+2*offset] {
				unvisited = append(unvisited, offset)
			}
		}
		if len(unvisited) == 0 {
			stack = stack[:len(stack)-1]
			continue
		}
		offset := unvisited[random.IntN(len(unvisited))]
		grid.Pix[node+offset], stack = true, append(stack, node+2*offset)
	}
}

// carveWilson joins each node to the tree by a loop-erased random walk, which makes all spanning trees equally likely.
func carveWilson(grid geom.Mask, random *rand.Rand) {
	grid.Pix[sampleNode(grid, random)] = true
	lastExit := make([]int, len(grid.Pix))
	for y := 0; y < grid.Height; y += 2 {
		for start := y * grid.Width; start < (y+1)*grid.Width; start += 2 {
			for node := start; !grid.Pix[node]; node += 2 * lastExit[node] {
				offsets, count := listPassageOffsets(grid, node)
				lastExit[node] = offsets[random.IntN(count)]
			}
			for node := start; !grid.Pix[node]; node += 2 * lastExit[node] {
				grid.Pix[node], grid.Pix[node+lastExit[node]] = true, true
			}
		}
	}
}

// cutPassages replaces cutCount random passages of grid with walls. Since the width is odd, the passages are the open squares of odd index.
func cutPassages(grid geom.Mask, cutCount int, random *rand.Rand) {
	var passages []int
	for i := 1; i < len(grid.Pix); i += 2 {
		if grid.Pix[i] {
			passages = append(passages, i)
		}
	}
	for _, i := range random.Perm(len(passages))[:min(cutCount, len(passages))] {
		grid.Pix[passages[i]] = false
	}
}
