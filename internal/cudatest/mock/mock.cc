// Stands in for libcuda and NVRTC. It is compiled against NVIDIA's headers, so each function has their symbol and
// signature, and it rejects what the driver's manual forbids. Its "machine code" is the kernels' source, built by g++.
// Given real machine code, it checks all else and runs nothing.
//
// Variables, read at each call: MOCK_DRIVER (12060), MOCK_INIT (cuInit's status), MOCK_CARDS (1), MOCK_CAPABILITY (90), MOCK_MEMORY (bytes).
#undef _FORTIFY_SOURCE  // which forbids a jump between stacks
#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define MOCK_ITSELF
#include "shim.h"

static long setting(const char* name, long usual) { return getenv(name) ? atol(getenv(name)) : usual; }

void fault(const char* what) {
  fprintf(stderr, "mock GPU: %s\n", what);
  _exit(3);
}

// Threads. Each runs on a stack of its own until it must wait. A warp runs as far as it can before the next
// starts, in an order that alternates between blocks, so a missing barrier reads what is stale or poisoned.

enum { MOST_THREADS = 256, STACK = 256 << 10, SHARED_LIMIT = 64 << 10, POISON = 0xff };  // 0xff… is a NaN of either width
enum State { READY, AT_WARP, AT_BLOCK, DONE };
typedef void (*Kernel)(void*);

Index threadIdx, blockIdx;
alignas(16) float shared[SHARED_LIMIT / 2];
static struct { jmp_buf place; State state; } threads[MOST_THREADS];
static jmp_buf scheduler;
static Kernel running;
static void* parameter;

static void yield(State state) {
  threads[threadIdx.x].state = state;
  if (!_setjmp(threads[threadIdx.x].place)) _longjmp(scheduler, 1);
}

static void threadMain() {
  for (;;) yield(DONE), running(parameter);
}

static void resume(unsigned thread) {
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) _longjmp(threads[thread].place, 1);
}

static void startThreads() {
  for (threadIdx.x = 0; threadIdx.x < MOST_THREADS; threadIdx.x++) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {malloc(STACK), 0, STACK};
    makecontext(&context, threadMain, 0);
    if (!_setjmp(scheduler)) setcontext(&context);
  }
}

static unsigned count(State state, unsigned from, unsigned to) {
  unsigned found = 0;
  for (unsigned i = from; i < to; i++) found += threads[i].state == state;
  return found;
}

// What the lanes of the running warp have handed in, and what is to be done once all have.
static struct { double value; int distance; float* c; float a[4], b[2]; } lanes[32];
static void (*exchange)();

static void runBlock(unsigned size) {
  do {
    for (unsigned w = 0; w < size; w += 32) {
      const unsigned first = blockIdx.x % 2 ? size - 32 - w : w;
      for (;; exchange()) {
        for (unsigned i = first; i < first + 32; i++) resume(i);
        const unsigned waiting = count(AT_WARP, first, first + 32);
        if (waiting == 0) break;
        if (waiting != 32) fault("only part of a warp reached a warp's instruction");
      }
    }
    if (count(DONE, 0, size) % size) fault("only part of a block reached a barrier");
  } while (threads[0].state != DONE);
}

void __syncthreads() { yield(AT_BLOCK); }

double shuffle(double value, int distance) {
  auto& lane = lanes[threadIdx.x % 32];
  lane.value = value, lane.distance = distance;
  exchange = [] {
    double before[32];
    for (int i = 0; i < 32; i++) before[i] = lanes[i].value;
    for (int i = 0; i < 32; i++) lanes[i].value = before[i ^ lanes[i].distance];
  };
  yield(AT_WARP);
  return lane.value;
}

static float withBits(float x, unsigned added) {
  unsigned bits;
  memcpy(&bits, &x, 4);
  bits = (bits + added) & ~0x1fffu;
  memcpy(&x, &bits, 4);
  return x;
}

float roundToTF32(float x) { return x != x ? x : withBits(x, 0x1000); }

// mma.m16n8k8 on TF32. The layouts are in the form that NVIDIA's CUTLASS gives for SM80_16x8x8_F32TF32TF32F32_TN: strides, for
// lane % 4, lane / 4 and each bit of the register's number, into A (m + 16 k), B (n + 8 k) and C (m + 16 n).
void mma(float (&c)[4], float4 a, float b0, float b1) {
  lanes[threadIdx.x % 32] = {0, 0, c, {a.x, a.y, a.z, a.w}, {b0, b1}};
  exchange = [] {
    float A[128], B[64], C[128] = {};
    for (int l = 0; l < 32; l++) {
      for (int i = 0; i < 4; i++) A[l % 4 * 16 + l / 4 + i % 2 * 8 + i / 2 * 64] = withBits(lanes[l].a[i], 0);
      for (int i = 0; i < 2; i++) B[l % 4 * 8 + l / 4 + i * 32] = withBits(lanes[l].b[i], 0);
    }
    for (int n = 0; n < 8; n++)
      for (int k = 0; k < 8; k++)
        for (int m = 0; m < 16; m++) C[m + 16 * n] += A[m + 16 * k] * B[n + 8 * k];
    for (int l = 0; l < 32; l++)
      for (int i = 0; i < 4; i++) lanes[l].c[i] += C[l % 4 * 32 + l / 4 + i % 2 * 16 + i / 2 * 8];
  };
  yield(AT_WARP);
}

// The driver.

struct CUfunc_st { Kernel kernel; unsigned sharedLimit; };
struct CUmod_st { void* library; };
struct Launch { Kernel kernel; unsigned blocks, threads, shared; void* parameter; Launch* next; };
struct CUgraph_st { Launch *first, **last; };
struct Copy { const void* from; void* was; size_t bytes; Copy* next; };
struct CUstream_st { CUgraph capture; Copy* copies; };  // those to the GPU since the last wait
struct Allocation { char *start, *mapping; size_t bytes, mapped; Allocation* next; };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
struct Lock {
  Lock() { pthread_mutex_lock(&mutex); }
  ~Lock() { pthread_mutex_unlock(&mutex); }
};
static bool started;
static __thread CUcontext current;
static Allocation* allocations;
static long captures;
static struct { long bytes, waits, replays, compilations, objects; } counts;

extern "C" void* mockCounts() { return &counts; }

#define STARTED \
  Lock lock;    \
  if (!started) return CUDA_ERROR_NOT_INITIALIZED
#define IN_CONTEXT \
  STARTED;         \
  if (!current) return CUDA_ERROR_INVALID_CONTEXT
#define REQUIRE(condition) \
  if (!(condition)) return CUDA_ERROR_INVALID_VALUE
#define UNLESS_CAPTURING(condition) \
  if (condition) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED

static bool allocated(CUdeviceptr at, size_t bytes) {
  for (Allocation* a = allocations; a; a = a->next)
    if ((char*)at >= a->start && (char*)at + bytes <= a->start + a->bytes) return true;
  return false;
}

CUresult cuDriverGetVersion(int* version) { return *version = setting("MOCK_DRIVER", 12060), CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult, const char** text) { return *text = "the mock driver rejected the call", CUDA_SUCCESS; }

// From 12.9, NVRTC asks the driver for its cache.
CUresult cuGetExportTable(const void**, const CUuuid*) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuInit(unsigned flags) {
  Lock lock;
  REQUIRE(flags == 0);
  if (!started) startThreads(), started = true;
  return (CUresult)setting("MOCK_INIT", CUDA_SUCCESS);
}

CUresult cuDeviceGetCount(int* count) { STARTED; return *count = setting("MOCK_CARDS", 1), CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { STARTED; return *device = 100 + ordinal, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* name, int length, CUdevice device) { STARTED; return snprintf(name, length, "Mock %d", device), CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { STARTED; return *bytes = setting("MOCK_MEMORY", 80L << 30), CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  STARTED;
  REQUIRE(device >= 100 && (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  const int capability = setting("MOCK_CAPABILITY", 90);
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? capability / 10 : capability % 10;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { STARTED; return *context = (CUcontext)&started, CUDA_SUCCESS; }

CUresult cuCtxSetCurrent(CUcontext context) {
  STARTED;
  REQUIRE(context == (CUcontext)&started);
  return current = context, CUDA_SUCCESS;
}

// An allocation starts poisoned, and ends at a page that cannot be touched.
CUresult cuMemAlloc(CUdeviceptr* at, size_t bytes) {
  IN_CONTEXT;
  UNLESS_CAPTURING(captures);
  REQUIRE(bytes > 0);
  if (counts.bytes + (long)bytes > setting("MOCK_MEMORY", 80L << 30)) return CUDA_ERROR_OUT_OF_MEMORY;
  const size_t page = getpagesize(), usable = (bytes + page - 1) / page * page;
  char* mapping = (char*)mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(mapping + page, usable, PROT_READ | PROT_WRITE);
  if (bytes < 1 << 20) memset(mapping + page, POISON, usable);
  allocations = new Allocation{mapping + page + usable - bytes, mapping, bytes, usable + 2 * page, allocations};
  counts.bytes += bytes;
  return *at = (CUdeviceptr)allocations->start, CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr at) {
  IN_CONTEXT;
  UNLESS_CAPTURING(captures);
  for (Allocation** a = &allocations; *a; a = &(*a)->next)
    if ((CUdeviceptr)(*a)->start == at) {
      munmap((*a)->mapping, (*a)->mapped);
      counts.bytes -= (*a)->bytes, *a = (*a)->next;
      return CUDA_SUCCESS;
    }
  return CUDA_ERROR_INVALID_VALUE;
}

// The manual lets the driver read the source at any time until the stream is waited for.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  IN_CONTEXT;
  UNLESS_CAPTURING(stream->capture);
  REQUIRE(allocated(to, bytes));
  stream->copies = new Copy{from, memcpy(malloc(bytes), from, bytes), bytes, stream->copies};
  return memcpy((void*)to, from, bytes), CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  IN_CONTEXT;
  UNLESS_CAPTURING(stream->capture);
  REQUIRE(allocated(from, bytes));
  return memcpy(to, (void*)from, bytes), CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  IN_CONTEXT;
  REQUIRE(flags == CU_STREAM_NON_BLOCKING);
  return *stream = new CUstream_st{}, counts.objects++, CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) { IN_CONTEXT; return delete stream, counts.objects--, CUDA_SUCCESS; }

CUresult cuStreamSynchronize(CUstream stream) {
  IN_CONTEXT;
  UNLESS_CAPTURING(stream->capture);
  while (Copy* c = stream->copies) {
    if (memcmp(c->from, c->was, c->bytes)) fault("the source of a copy changed before the stream was waited for");
    stream->copies = c->next, free(c->was), delete c;
  }
  return counts.waits++, CUDA_SUCCESS;
}

// The mock's machine code is this, followed by a shared library.
struct Image { char magic[8]; size_t bytes; };

CUresult cuModuleLoadData(CUmodule* module, const void* data) {
  IN_CONTEXT;
  UNLESS_CAPTURING(captures);
  const Image* image = (const Image*)data;
  const int cudaMachine = 190;  // e_machine, in the header of an ELF file
  if ((!memcmp(data, "\177ELF", 4) && ((const unsigned char*)data)[18] == cudaMachine) || strstr((const char*)data, ".target sm_"))
    return *module = new CUmod_st{}, CUDA_SUCCESS;
  const int file = memfd_create("kernels", 0);
  if (strcmp(image->magic, "mock") || write(file, image + 1, image->bytes) < 0) return CUDA_ERROR_INVALID_IMAGE;
  char path[64];
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  *module = new CUmod_st{dlopen(path, RTLD_NOW)};
  if (!(*module)->library) fault(dlerror());
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  IN_CONTEXT;
  *function = new CUfunc_st{module->library ? (Kernel)dlsym(module->library, name) : nullptr, 48 << 10};
  return module->library && !(*function)->kernel ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  IN_CONTEXT;
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value <= SHARED_LIMIT);
  return function->sharedLimit = value, CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  IN_CONTEXT;
  REQUIRE(!stream->capture && mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  stream->capture = new CUgraph_st{}, stream->capture->last = &stream->capture->first;
  return captures++, counts.objects++, CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ,
                        unsigned sharedBytes, CUstream stream, void** parameters, void** extra) {
  IN_CONTEXT;
  REQUIRE(stream->capture && gridX > 0 && gridX < 1u << 31 && blockX % 32 == 0 && blockX <= MOST_THREADS);
  REQUIRE(gridY == 1 && gridZ == 1 && blockY == 1 && blockZ == 1 && sharedBytes <= function->sharedLimit && !extra);
  Launch* launch = *stream->capture->last = new Launch{function->kernel, gridX, blockX, sharedBytes, *(void**)parameters[0], nullptr};
  return stream->capture->last = &launch->next, CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  IN_CONTEXT;
  REQUIRE(stream->capture);
  return *graph = stream->capture, stream->capture = nullptr, captures--, CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  IN_CONTEXT;
  REQUIRE(flags == 0);
  return *executable = (CUgraphExec)graph->first, counts.objects++, CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) { IN_CONTEXT; return delete graph, counts.objects--, CUDA_SUCCESS; }
CUresult cuGraphExecDestroy(CUgraphExec) { IN_CONTEXT; return counts.objects--, CUDA_SUCCESS; }

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  IN_CONTEXT;
  UNLESS_CAPTURING(stream->capture);
  for (Launch* l = (Launch*)executable; l && l->kernel; l = l->next) {
    running = l->kernel, parameter = l->parameter;
    char* beyond = (char*)shared + l->shared;
    const size_t watched = 8 << 10;
    memset(beyond, POISON, watched);
    for (blockIdx.x = 0; blockIdx.x < l->blocks; blockIdx.x++) memset(shared, POISON, l->shared), runBlock(l->threads);
    if (beyond[0] != (char)POISON || memcmp(beyond, beyond + 1, watched - 1)) fault("a write beyond the shared memory that was asked for");
  }
  return counts.replays++, CUDA_SUCCESS;
}

// The compiler. MOCK_FOLDER, a macro, holds this library and shim.h.

struct _nvrtcProgram { char* source; char log[4096]; Image* image; };
static const int targets[] = {75, 80, 90};

const char* nvrtcGetErrorString(nvrtcResult) { return "the mock compiler rejected the call"; }
nvrtcResult nvrtcVersion(int* major, int* minor) { return *major = 12, *minor = 99, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return *count = sizeof targets / sizeof *targets, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetSupportedArchs(int* list) { return memcpy(list, targets, sizeof targets), NVRTC_SUCCESS; }

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char*, int, const char* const*, const char* const*) {
  return *program = new _nvrtcProgram{strdup(source), "", nullptr}, NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) { return free((*program)->source), free((*program)->image), delete *program, NVRTC_SUCCESS; }

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int, const char* const*) {
  char path[] = MOCK_FOLDER "/XXXXXX", command[4096];
  FILE* file = fdopen(mkstemp(path), "w");
  fputs(program->source, file), fclose(file);
  snprintf(command, sizeof command,
           "cd '" MOCK_FOLDER "' && g++ -std=c++17 -pipe -fno-exceptions -fno-strict-aliasing $MOCK_FLAGS -shared -fPIC -nostdlib -include shim.h "
           "-x c++ '%s' -x none libcuda.so.1 -o '%s.so' 2>&1", path, path);
  FILE* compiler = popen(command, "re");
  fread(program->log, 1, sizeof program->log - 1, compiler);
  if (pclose(compiler)) return NVRTC_ERROR_COMPILATION;
  snprintf(command, sizeof command, "%s.so", path);
  file = fopen(command, "r");
  const size_t most = 16 << 20;
  program->image = (Image*)malloc(most);
  *program->image = {"mock", fread(program->image + 1, 1, most - sizeof(Image), file)};
  fclose(file);
  Lock lock;
  return counts.compilations++, NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* bytes) { return *bytes = strlen(program->log) + 1, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) { return strcpy(log, program->log), NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* bytes) { return *bytes = sizeof(Image) + program->image->bytes, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* to) { return memcpy(to, program->image, sizeof(Image) + program->image->bytes), NVRTC_SUCCESS; }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* bytes) { return nvrtcGetCUBINSize(program, bytes); }
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* to) { return nvrtcGetCUBIN(program, to); }
