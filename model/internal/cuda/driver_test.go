//go:build linux && (amd64 || arm64) && !nocuda

package cuda

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"xilab/internal/cudatest"
)

// describeABI returns what a calling convention needs to know of t: its size, or for a pointer the size of what it points to.
func describeABI(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return fmt.Sprint(-int(t.Elem().Size()))
	case reflect.String:
		return "-1"
	}
	return fmt.Sprint(t.Size())
}

func TestSignaturesAndConstantsMatchHeaders(t *testing.T) {
	headers, _ := cudatest.FindToolkit(t)
	source := `#include <cuda.h>
#include <nvrtc.h>
template <typename T> constexpr int form = sizeof(T);
template <typename T> constexpr int form<T*> = __is_class(T) ? 8 : 0; // a handle
template <typename T> constexpr int form<T**> = -8;
#define POINTER(T, value) template <> constexpr int form<T*> = value;
POINTER(void, 8) POINTER(const void, 8) POINTER(char, -1) POINTER(const char, -1)
POINTER(int, -4) POINTER(size_t, -8) POINTER(CUdeviceptr, -8) POINTER(const char* const, -8)
template <int...> struct Forms {};
template <typename R, typename... A> Forms<form<R>, form<A>...> forms(R (*)(A...));
`
	for _, functions := range []reflect.Type{reflect.TypeFor[driver](), reflect.TypeFor[nvrtc]()} {
		for f := range functions.Fields() {
			forms := []string{describeABI(f.Type.Out(0))}
			for parameter := range f.Type.Ins() {
				forms = append(forms, describeABI(parameter))
			}
			// A name that the header redefines is an older version of the function.
			source += fmt.Sprintf("#ifdef %s\n#error %[1]s\n#endif\nstatic_assert(__is_same(decltype(forms(%[1]s)), Forms<%s>), \"%[1]s\");\n",
				f.Tag.Get("c"), strings.Join(forms, ", "))
		}
	}
	for name, value := range map[string]status{
		"CUDA_ERROR_OUT_OF_MEMORY": outOfMemory, "CUDA_ERROR_STUB_LIBRARY": stubLibrary, "CUDA_ERROR_NO_DEVICE": noDevice,
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": capabilityMajor, "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": capabilityMinor,
		"CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES": dynamicSharedLimit, "CU_STREAM_NON_BLOCKING": nonBlockingStream,
		"CU_STREAM_CAPTURE_MODE_THREAD_LOCAL": threadLocalCapture,
	} {
		source += fmt.Sprintf("static_assert(%s == %d);\n", name, value)
	}
	compile := exec.Command("g++", "-std=c++17", "-fsyntax-only", "-I", headers, "-x", "c++", "-")
	compile.Stdin = strings.NewReader(source)
	if out, err := compile.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestStubLibraryHasEverySymbol(t *testing.T) {
	_, libraries := cudatest.FindToolkit(t)
	cudatest.UseMock(t) // first, as the stub has the driver's name
	library, err := openLibrary(filepath.Join(libraries, "stubs", "libcuda.so"))
	if err == nil {
		err = bindAll(new(driver), library)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestNVRTCSearchDirectories(t *testing.T) {
	for variable, directory := range map[string]string{
		"CUDA_HOME":    "lib64",
		"CONDA_PREFIX": "lib",
		"VIRTUAL_ENV":  "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib",
		"HOME":         ".local/lib/python3.13/site-packages/nvidia/cu13/lib",
	} {
		t.Run(variable, func(t *testing.T) {
			root := t.TempDir()
			t.Setenv("XILAB_NVRTC", "")
			t.Setenv(variable, root)
			if err := os.MkdirAll(filepath.Join(root, directory), 0o777); err != nil || !slices.Contains(listSearchDirectories(), filepath.Join(root, directory)) {
				t.Errorf("%s is not among %v (%v)", directory, listSearchDirectories(), err)
			}
		})
	}
}

func TestRealNVRTCCompilesEveryKernelKind(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles for four GPUs")
	}
	cudatest.UseMockWithRealCompiler(t)
	for _, capability := range []string{"75", "80", "990"} { // the last is unknown to NVRTC, and gets PTX; package model tries 90
		t.Setenv("MOCK_CAPABILITY", capability)
		device := openDevice(t, "")
		if err := device.RunSelfTest(device.HasTF32()); err == nil || !strings.Contains(err.Error(), "result 0 is off") {
			t.Errorf("capability %s: %v", capability, err)
		}
	}
	t.Setenv("MOCK_CAPABILITY", "90")
	if err := newAllOperationsTest().compareWithInterpreter(openDevice(t, "").NewBackend(false), 0); !strings.Contains(err.Error(), "result 0 is off") {
		t.Error(err)
	}
}
