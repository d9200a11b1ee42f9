package gemm

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		subtractTile = subtractTileFMA
	}
}

// subtractTileFMA equals subtractTileGeneric up to rounding.
//
//go:noescape
func subtractTileFMA(c []float64, stride int, a [][TileRows]float64, b *[tileDepth][TileColumns]float64)
