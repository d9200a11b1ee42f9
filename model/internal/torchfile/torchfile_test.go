package torchfile

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"testing"

	"xilab/internal/must"
)

// buildArchive returns a checkpoint with the given pickle, and one storage, "0", of 24 zero bytes.
func buildArchive(pickled string) []byte {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	must.Get(io.WriteString(must.Get(archive.Create("m/data.pkl")), pickled))
	must.Get(must.Get(archive.Create("m/data/0")).Write(make([]byte, 24)))
	must.Get(0, archive.Close())
	return buffer.Bytes()
}

// pickleTensor returns the pickle of {"w": tensor} for a float32 tensor on the given storage. geometry pushes the offset, shape and strides.
func pickleTensor(storageKey, geometry string) string {
	return "}Vw\nctorch._utils\n_rebuild_tensor_v2\n((Vstorage\nctorch\nFloatStorage\nV" + storageKey + "\nVcpu\nI1000000000000\ntQ" + geometry + "tRs."
}

func TestParseRejectsInvalidDeclarations(t *testing.T) {
	const huge = "\x00\x00\x00\x00\x10\x00\x00\x00"
	for pickled, expected := range map[string]string{
		"\x8e" + huge + "abc.":  "declares a length of 68719476736",
		"\x95" + huge + "N.":    "declares a length of 68719476736",
		"X\xff\xff\xff\xffabc.": "declares a length of 4294967295",
		"\x8e\x01":              "declares a length of 1",
		"N":                     "unexpected EOF",
		"NQ.":                   "invalid pickle",

		pickleTensor("1", "K\x00))"):                                     `no record for storage "1"`,
		pickleTensor("0", "K\x00(I7\nt(I1\nt"):                           "exceed its storage of 6 elements",
		pickleTensor("0", "K\x06))"):                                     "offset 6",
		pickleTensor("0", "K\x00(I2\nt(I-1\nt"):                          "strides [-1]",
		pickleTensor("0", "K\x00(I-2\nt(I1\nt"):                          "tensor w has shape [-2]",
		pickleTensor("0", "K\x00(I2\nt)"):                                "1 axes and 0 strides",
		pickleTensor("0", "K\x00(I5\nt(I4611686018427387904\nt"):         "exceed its storage",
		pickleTensor("0", "K\x00(I4294967296\nI4294967296\nt(I0\nI0\nt"): "larger than",
	} {
		_, err := Parse(buildArchive(pickled))
		must.Fail(t, err, "damaged", expected)
	}

	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	must.Get(archive.CreateRaw(&zip.FileHeader{Name: "m/data/0", Method: zip.Deflate, UncompressedSize64: 1 << 40}))
	must.Succeed(t, archive.Close())
	_, err := Parse(buffer.Bytes())
	must.Fail(t, err, "m/data/0 declares 1099511627776 bytes")
}

func TestParseVisitsCyclicDictionaryOnce(t *testing.T) {
	file := must.Get(Parse(buildArchive("}q\x00(Va\nh\x00Vb\nh\x00Vacc\nF0.5\nu.")))
	if expected := map[string]float64{"acc": 0.5}; !maps.Equal(file.Floats, expected) {
		t.Errorf("floats are %v; expected %v", file.Floats, expected)
	}
}

// The expected values are from the definition of binary16 in IEEE 754.
func TestDecodeFloat16(t *testing.T) {
	for bits, expected := range map[uint16]float64{
		0: 0, 1: 0x1p-24, 0x3ff: 1023 * 0x1p-24, 0x400: 0x1p-14, 0x3c00: 1, 0xc000: -2, 0x7bff: 65504, 0x7c00: math.Inf(1), 0xfc00: math.Inf(-1),
	} {
		if actual := decodeFloat16(bits); actual != expected {
			t.Errorf("%#x is %g; expected %g", bits, actual, expected)
		}
	}
	if actual := decodeFloat16(0x7e00); !math.IsNaN(actual) {
		t.Errorf("0x7e00 is %g; expected NaN", actual)
	}
}

func TestParseRejectsTruncatedLegacyFile(t *testing.T) {
	variants := must.Get(zip.OpenReader("../../testdata/pytorch/variants.zip"))
	defer variants.Close()
	data := must.Get(fs.ReadFile(variants, "same/legacy.pth"))
	for length := len(data) - 1; length > 0; length -= 97 {
		_, err := Parse(data[:length])
		must.Fail(t, err, "truncated")
	}
}

// A damaged archive is rejected, or yields the saved tensors.
func FuzzParseArchive(f *testing.F) {
	original := must.Get(os.ReadFile("../../testdata/authors/saved_models/sample.pth.tar"))
	expected := must.Get(Parse(original))
	isEqual := func(a, b *Tensor) bool {
		return slices.Equal(a.Shape, b.Shape) && slices.Equal(a.strides, b.strides) && a.offset == b.offset && bytes.Equal(a.storage.data, b.storage.data)
	}
	for index := 0; index < len(original); index += len(original) / 50 {
		f.Add(uint(index), byte(1))
	}
	f.Fuzz(func(t *testing.T, index uint, flippedBits byte) {
		data := slices.Clone(original)
		data[index%uint(len(data))] ^= flippedBits
		if actual, err := Parse(data); err == nil && !maps.EqualFunc(actual.Tensors, expected.Tensors, isEqual) {
			t.Error("the damage was not detected")
		}
	})
}

// Every tensor that Parse accepts can be decoded within its storage.
func FuzzParsePickle(f *testing.F) {
	f.Add(pickleTensor("0", "K\x00(I2\nI3\nt(I1\nI2\nt"))
	f.Fuzz(func(t *testing.T, pickled string) {
		file, err := Parse(buildArchive(pickled))
		if err != nil {
			return
		}
		for name, tensor := range file.Tensors {
			if values, _ := tensor.DecodeValues(); slices.ContainsFunc(values, func(v float64) bool { return v != 0 }) {
				t.Errorf("%s has nonzero values, but its storage is zero", name)
			}
		}
	})
}
