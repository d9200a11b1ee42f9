package export

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
	"sync"
)

// compressors are reused, because each holds about a megabyte of tables.
var compressors = sync.Pool{New: func() any {
	compressor, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	return compressor
}}

// encoderPool reuses the buffers of image/png, which include a compressor.
type encoderPool struct{ pool sync.Pool }

func (p *encoderPool) Get() *png.EncoderBuffer {
	buffer, _ := p.pool.Get().(*png.EncoderBuffer) // for nil, the encoder allocates one
	return buffer
}

func (p *encoderPool) Put(buffer *png.EncoderBuffer) { p.pool.Put(buffer) }

var grayEncoder = png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: new(encoderPool)}

// encodePNG returns an opaque image as a PNG file. image/png tries five filters on each row, which takes most of its time and cannot be
// turned off. A drawing with dots is mostly runs of one color, which compress as well without a filter, so its rows are written here.
func encodePNG(img image.Image) ([]byte, error) {
	var data bytes.Buffer
	colored, ok := img.(*image.RGBA)
	if !ok {
		err := grayEncoder.Encode(&data, img)
		return bytes.Clone(data.Bytes()), err
	}
	compressor, size := compressors.Get().(*zlib.Writer), colored.Rect.Size()
	defer compressors.Put(compressor)
	compressor.Reset(&data)
	row := make([]byte, 1+3*size.X+1) // the filter type, 0, then RGB, then room for the last pixel's alpha
	for y := range size.Y {
		for x, pixels := 0, colored.Pix[y*colored.Stride:]; x < size.X; x++ {
			*(*[4]byte)(row[1+3*x:]) = [4]byte(pixels[4*x:])
		}
		_, _ = compressor.Write(row[:len(row)-1]) // Close returns any error
	}
	err := compressor.Close()
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(size.X)), uint32(size.Y))
	file := appendChunk([]byte("\x89PNG\r\n\x1a\n"), "IHDR", append(header, 8, 2, 0, 0, 0)) // 8 bits, RGB, not interlaced
	return appendChunk(appendChunk(file, "IDAT", data.Bytes()), "IEND", nil), err
}

func appendChunk(file []byte, chunkType string, data []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
	start := len(file)
	file = append(append(file, chunkType...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}
