package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"
)

// Minimum requirements.
const (
	minVersion     = 12 // of CUDA, for the driver and NVRTC
	minCapability  = 75
	tf32Capability = 80
)

// ErrNoDevice is the cause when a machine has no NVIDIA GPU, as opposed to one that cannot be used.
var ErrNoDevice = errors.New("no NVIDIA GPU was found")

// Device is an NVIDIA GPU. It is safe for concurrent use.
type Device struct {
	Name       string
	Capability int    // 90 for compute capability 9.0
	Memory     uint64 // bytes
	Driver     int    // the CUDA version that the driver supports: 12060 for 12.6

	driver         *driver
	device         int32
	context        handle
	compiler       *compiler
	cacheDirectory string

	// lock also excludes allocating, freeing and loading, which can synchronize the device, during graph capture.
	lock        sync.Mutex
	modules     map[string]func() (handle, error) // by source
	freeBuffers pool                              // from closed back ends
}

// ListDevices lists the GPUs that the driver shows. Each must be opened before use.
func ListDevices() (devices []*Device, err error) {
	defer Catch(&err)
	library, err := openLibrary(driverName)
	if err != nil {
		return nil, fmt.Errorf("%w, as there is no driver (%w). "+
			"If this machine has one, install NVIDIA's driver; in a container, pass --gpus all or --nv", ErrNoDevice, err)
	}
	d, version, count := new(driver), int32(0), int32(0)
	unbound := bindAll(d, library)
	if d.Version == nil || d.Version(&version) == stubLibrary {
		return nil, fmt.Errorf("%w, as %s is a stub and not the driver. Remove the toolkit's stubs directory from %s", ErrNoDevice, driverName, searchPath)
	}
	if version < 1000*minVersion {
		return nil, fmt.Errorf("NVIDIA's driver is too old: it supports CUDA %s, and %d.0 is needed. Install driver 525 or later",
			FormatVersion(int(version)), minVersion)
	}
	panicOnError(unbound)
	code := d.Init(0)
	if code == 0 {
		code = d.DeviceCount(&count)
	}
	if code == noDevice || code == 0 && count == 0 {
		return nil, fmt.Errorf("%w by the driver. See nvidia-smi and CUDA_VISIBLE_DEVICES; on a cluster, ask for a GPU with --gres gpu:1", ErrNoDevice)
	} else if code != 0 {
		return nil, fmt.Errorf("%w. See whether nvidia-smi works; after an update of the driver, restart the machine", d.convertStatus(code, "starting the driver"))
	}
	for ordinal := range count {
		c := &Device{Driver: int(version), driver: d, modules: map[string]func() (handle, error){}, freeBuffers: pool{}}
		name, major, minor := make([]byte, 256), int32(0), int32(0)
		const operation = "listing the GPUs"
		c.checkStatus(d.Device(&c.device, ordinal), operation)
		c.checkStatus(d.DeviceName(&name[0], int32(len(name)-1), c.device), operation)
		c.checkStatus(d.DeviceAttribute(&major, capabilityMajor, c.device), operation)
		c.checkStatus(d.DeviceAttribute(&minor, capabilityMinor, c.device), operation)
		c.checkStatus(d.DeviceMemory(&c.Memory, c.device), operation)
		c.Name, c.Capability = goString(&name[0]), int(10*major+minor)
		devices = append(devices, c)
	}
	return devices, nil
}

// FormatVersion formats a CUDA version number: 12060 gives "12.6".
func FormatVersion(number int) string { return fmt.Sprintf("%d.%d", number/1000, number%1000/10) }

// HasTF32 reports whether the GPU's tensor cores take TF32.
func (c *Device) HasTF32() bool { return c.Capability >= tf32Capability }

// Open finds NVRTC and retains the GPU's context. Compiled kernels are stored in cacheDirectory, unless it is empty.
func (c *Device) Open(cacheDirectory string) (err error) {
	if c.Capability < minCapability {
		return fmt.Errorf("%s has compute capability %.1f, and %.1f or more is needed", c.Name, float64(c.Capability)/10, minCapability/10.0)
	}
	if c.compiler, err = findCompiler(c.Driver / 1000); err != nil {
		return err
	}
	c.cacheDirectory = cacheDirectory
	if err := c.driver.convertStatus(c.driver.RetainContext(&c.context, c.device), "starting "+c.Name); err != nil {
		return fmt.Errorf("%w. See in nvidia-smi what else is using it, or choose another GPU with CUDA_VISIBLE_DEVICES", err)
	}
	return nil
}

// DescribeCompiler describes the NVRTC that an open GPU uses.
func (c *Device) DescribeCompiler() string { return c.compiler.version + " at " + c.compiler.path }

func (c *Device) checkStatus(code status, operation string) {
	panicOnError(c.driver.convertStatus(code, operation))
}

// callDriver runs calls with the context current. A context is current on one thread, and goroutines move between threads.
func (c *Device) callDriver(calls func(d *driver)) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c.checkStatus(c.driver.SetContext(c.context), "selecting the GPU")
	calls(c.driver)
}

// callDriverLocked is callDriver under c.lock.
func (c *Device) callDriverLocked(calls func(d *driver)) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.callDriver(calls)
}

// loadModule compiles source in the background, once, and returns a function that waits for the module.
func (c *Device) loadModule(source string) func() (handle, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.modules[source] == nil {
		wait := sync.OnceValues(func() (module handle, err error) {
			defer Catch(&err)
			image := c.compiler.getImage(source, c.Capability, c.cacheDirectory)
			c.callDriverLocked(func(d *driver) {
				c.checkStatus(d.LoadModule(&module, unsafe.Pointer(&image[0])), "loading the kernels")
			})
			return module, nil
		})
		c.modules[source] = wait
		go func() {
			if _, err := wait(); err != nil {
				c.lock.Lock()
				defer c.lock.Unlock()
				delete(c.modules, source) // there may be memory for it later
			}
		}()
	}
	return c.modules[source]
}
