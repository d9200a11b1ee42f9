//go:build linux && (amd64 || arm64) && !nocuda

// Package cudatest gives tests a GPU where there is none: a mock driver that runs the
// kernels' own source on the host (mock/mock.cc). It needs g++, and NVIDIA's headers and
// NVRTC in the directory that XILAB_CUDA_TOOLKIT names. Where that is unset, the tests skip.
// With XILAB_REAL_GPU set they run on the machine's own GPU, and those that need the mock skip.
package cudatest

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/ebitengine/purego"
)

//go:embed mock
var sources embed.FS

// UsesRealGPU reports whether the tests are to use a real GPU.
func UsesRealGPU() bool { return os.Getenv("XILAB_REAL_GPU") != "" }

// FindToolkit returns the directories of NVIDIA's headers and of the real NVRTC.
func FindToolkit(t *testing.T) (headers, libraries string) {
	t.Helper()
	root := os.Getenv("XILAB_CUDA_TOOLKIT")
	if root == "" || UsesRealGPU() {
		t.Skip("needs the mock GPU: g++, and XILAB_CUDA_TOOLKIT set as docs/gpu.md describes")
	}
	found, _ := filepath.Glob(filepath.Join(root, "targets", "*", "include", "nvrtc.h"))
	if len(found) == 0 {
		t.Fatalf("XILAB_CUDA_TOOLKIT is %s, which has no targets/*/include/nvrtc.h", root)
	}
	return filepath.Dir(found[0]), filepath.Join(filepath.Dir(found[0]), "..", "lib")
}

// Counts are what the mock has seen.
type Counts struct {
	Bytes            int // allocated now
	SynchronizeCount int // for the GPU
	GraphLaunchCount int // of CUDA graphs
	CompilationCount int
	ObjectCount      int // streams and graphs that have not been destroyed
}

var mock struct {
	once      sync.Once
	directory string
	counts    func() *Counts
	err       error
}

// UseMock makes the mock this process's driver and NVRTC, and returns its counts, which it keeps up to date.
func UseMock(t *testing.T) *Counts {
	t.Helper()
	headers, _ := FindToolkit(t)
	if mock.once.Do(func() { mock.err = build(headers) }); mock.err != nil {
		t.Fatal(mock.err)
	}
	t.Setenv("XILAB_NVRTC", mock.directory)
	return mock.counts()
}

// UseMockWithRealCompiler is UseMock with the real NVRTC. Kernels compile, load and launch, but compute nothing.
func UseMockWithRealCompiler(t *testing.T) {
	t.Helper()
	UseMock(t)
	_, libraries := FindToolkit(t)
	t.Setenv("XILAB_NVRTC", libraries)
	t.Setenv("MOCK_DRIVER", "99000") // new enough for any
}

// LimitMemory gives the mock so many bytes of memory, for the rest of the test.
func LimitMemory(t *testing.T, bytes int) { t.Setenv("MOCK_MEMORY", fmt.Sprint(bytes)) }

// UseGPU is UseMock, unless the tests are to use a real GPU.
func UseGPU(t *testing.T) {
	t.Helper()
	if !UsesRealGPU() {
		UseMock(t)
	}
}

// Main runs a package's tests, and removes the mock.
func Main(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(mock.directory)
}

func build(headers string) (err error) {
	if mock.directory, err = os.MkdirTemp("", "xilab-mock-"); err != nil {
		return err
	}
	files, _ := fs.Sub(sources, "mock")
	if err := os.CopyFS(mock.directory, files); err != nil {
		return err
	}
	const driver = "libcuda.so.1"
	compile := exec.Command("g++", "-std=c++17", "-O2", "-shared", "-fPIC", "-I", headers, fmt.Sprintf("-DMOCK_FOLDER=%q", mock.directory),
		"-Wl,-soname,"+driver, "-o", driver, "mock.cc")
	compile.Dir = mock.directory
	if out, err := compile.CombinedOutput(); err != nil {
		return fmt.Errorf("building the mock GPU: %w\n%s", err, out)
	}
	// Once it is loaded, asking for the driver by name finds it.
	library, err := purego.Dlopen(filepath.Join(mock.directory, driver), purego.RTLD_NOW)
	if err != nil {
		return err
	}
	purego.RegisterLibFunc(&mock.counts, library, "mockCounts")
	return os.Symlink(driver, filepath.Join(mock.directory, "libnvrtc.so.12"))
}
