package cuda

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"xilab/internal/atomicfile"
)

// nvrtc is the part of NVIDIA's run-time compiler that is used.
type nvrtc struct {
	Version     func(major, minor *int32) status                                                      `c:"nvrtcVersion"`
	ErrorString func(code status) string                                                              `c:"nvrtcGetErrorString"`
	TargetCount func(count *int32) status                                                             `c:"nvrtcGetNumSupportedArchs"`
	Targets     func(capabilities *int32) status                                                      `c:"nvrtcGetSupportedArchs"`
	Create      func(program *handle, source, name string, headers int32, texts, names **byte) status `c:"nvrtcCreateProgram"`
	Destroy     func(program *handle) status                                                          `c:"nvrtcDestroyProgram"`
	Compile     func(program handle, count int32, options **byte) status                              `c:"nvrtcCompileProgram"`
	LogSize     func(program handle, bytes *uint64) status                                            `c:"nvrtcGetProgramLogSize"`
	Log         func(program handle, text *byte) status                                               `c:"nvrtcGetProgramLog"`
	CubinSize   func(program handle, bytes *uint64) status                                            `c:"nvrtcGetCUBINSize"`
	Cubin       func(program handle, image *byte) status                                              `c:"nvrtcGetCUBIN"`
	PTXSize     func(program handle, bytes *uint64) status                                            `c:"nvrtcGetPTXSize"`
	PTX         func(program handle, text *byte) status                                               `c:"nvrtcGetPTX"`
}

type compiler struct {
	nvrtc
	path, version string
	targets       []int32 // compute capabilities
}

// listSearchDirectories lists where NVRTC may be: in the toolkit, in a conda environment, or in a pip wheel, such as comes with PyTorch.
func listSearchDirectories() []string {
	if configured := os.Getenv("XILAB_NVRTC"); configured != "" {
		configured, _ = filepath.Abs(configured) // it fails only where the library could not be opened either
		return []string{configured}
	}
	roots := []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), os.Getenv("CONDA_PREFIX"), os.Getenv("VIRTUAL_ENV")}
	for _, name := range []string{"python3", "python", "nvcc"} {
		if program, err := exec.LookPath(name); err == nil {
			roots = append(roots, filepath.Dir(filepath.Dir(program)), filepath.Dir(program))
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		roots = append(roots, filepath.Join(home, ".local"))
	}
	patterns := []string{"lib64", "lib", "bin", "bin/x64", "Library/bin", "Library/bin/x64"}
	for _, packages := range []string{"lib/python3*/*-packages", "Lib/site-packages"} {
		for _, wheel := range []string{"nvidia/cu*/lib", "nvidia/cu*/bin", "nvidia/cu*/bin/x86_64", "torch/lib"} {
			patterns = append(patterns, packages+"/"+wheel)
		}
	}
	found := filepath.SplitList(os.Getenv(searchPath))
	for _, root := range append(roots, "/usr/local/cuda*", "/opt/cuda", "/usr/local") {
		for _, pattern := range patterns {
			if matches, _ := filepath.Glob(filepath.Join(root, pattern)); root != "" {
				found = append(found, matches...)
			}
		}
	}
	return append(slices.DeleteFunc(found, func(directory string) bool { return !filepath.IsAbs(directory) }), "") // last, the system's own search
}

// findCompiler loads an NVRTC whose output the driver can run: none of a later major version.
func findCompiler(maxMajorVersion int) (*compiler, error) {
	for _, directory := range listSearchDirectories() {
		for major := maxMajorVersion; major >= minVersion; major-- {
			c := &compiler{path: filepath.Join(directory, fmt.Sprintf(compilerName, major))}
			library, err := openLibrary(c.path)
			if err != nil {
				continue
			}
			// NVRTC asks the system for this by name, and the system does not look beside it.
			if builtins, _ := filepath.Glob(filepath.Join(directory, fmt.Sprintf(builtinsName, major))); len(builtins) > 0 && directory != "" {
				_, _ = openLibrary(builtins[0]) // if it was needed, compiling says so
			}
			return c, c.initialize(library)
		}
	}
	return nil, fmt.Errorf("NVRTC, NVIDIA's compiler, was not found (%s). Install it with `conda install -c conda-forge cuda-nvrtc cuda-version=%d` "+
		"or `pip install %s`, or set XILAB_NVRTC to its directory", fmt.Sprintf(compilerName, maxMajorVersion), maxMajorVersion, getWheelName(maxMajorVersion))
}

func getWheelName(major int) string {
	if major == 12 {
		return "nvidia-cuda-nvrtc-cu12"
	}
	return fmt.Sprintf("nvidia-cuda-nvrtc~=%d.0", major)
}

func (c *compiler) initialize(library uintptr) (err error) {
	defer Catch(&err)
	panicOnError(bindAll(&c.nvrtc, library))
	var major, minor, count int32
	c.checkStatus(c.Version(&major, &minor))
	c.checkStatus(c.TargetCount(&count))
	c.version, c.targets = fmt.Sprintf("%d.%d", major, minor), make([]int32, count)
	c.checkStatus(c.Targets(&c.targets[0]))
	return nil
}

func (c *compiler) checkStatus(code status) {
	if code != 0 {
		panicOnError(fmt.Errorf("%s: %s", c.path, c.ErrorString(code)))
	}
}

// getImage returns the compiled source, from the cache if its checksum matches.
func (c *compiler) getImage(source string, capability int, cacheDirectory string) []byte {
	if cacheDirectory == "" {
		return c.compile(source, capability)
	}
	path := filepath.Join(cacheDirectory, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c.version, " ", capability, " ", source))))
	if entry, err := os.ReadFile(path); err == nil && len(entry) > sha256.Size {
		if sum := sha256.Sum256(entry[sha256.Size:]); bytes.HasPrefix(entry, sum[:]) {
			return entry[sha256.Size:]
		}
	}
	image := c.compile(source, capability)
	sum := sha256.Sum256(image)
	_ = atomicfile.Write(path, append(sum[:], image...)) // without it, the next run only compiles again
	return image
}

// compile returns machine code, which any driver of the same major version runs. For
// a GPU that is newer than this NVRTC it returns PTX, which the driver compiles.
func (c *compiler) compile(source string, capability int) []byte {
	target, size, get := fmt.Sprint("sm_", capability), c.CubinSize, c.Cubin
	if !slices.Contains(c.targets, int32(capability)) {
		nearest := int32(minCapability)
		for _, t := range c.targets {
			if int(t) < capability {
				nearest = max(nearest, t)
			}
		}
		target, size, get = fmt.Sprint("compute_", nearest), c.PTXSize, c.PTX
	}
	var program handle
	c.checkStatus(c.Create(&program, source, "xilab.cu", 0, nil, nil))
	defer c.Destroy(&program)
	fetch := func(size func(handle, *uint64) status, get func(handle, *byte) status) []byte {
		var length uint64
		c.checkStatus(size(program, &length))
		data := make([]byte, length+1)
		c.checkStatus(get(program, &data[0]))
		return data
	}
	var options []*byte
	for _, option := range []string{"--gpu-architecture=" + target, "--std=c++17"} {
		options = append(options, &append([]byte(option), 0)[0])
	}
	if code := c.Compile(program, int32(len(options)), &options[0]); code != 0 {
		panicOnError(fmt.Errorf("%s could not compile the kernels (%s): %s", c.path, c.ErrorString(code), goString(&fetch(c.LogSize, c.Log)[0])))
	}
	return fetch(size, get)
}
