// What the generated kernels are built from. source.go defines the constants, and TF32 as 1 or 0.
//
// A warp's part of a product follows the PTX instruction mma.m16n8k8. With g = lane / 4 and t = lane % 4, a lane holds
//   of A (16 x 8):  (g, t)  (g + 8, t)  (g, t + 4)  (g + 8, t + 4)
//   of B (8 x 8):   (t, g)  (t + 4, g)
//   of C (16 x 8):  (g, 2t)  (g, 2t + 1)  (g + 8, 2t)  (g + 8, 2t + 1)
// Without TF32 a lane computes the same elements of C by itself, so all else is common to both precisions.

#define DEVICE __device__ __forceinline__

extern __shared__ __align__(16) float shared[];

#if TF32 && defined(__CUDACC__)
// The tensor cores would truncate the extra bits, and so make every product too small.
DEVICE float roundToTF32(float x) {
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
  return __uint_as_float(bits);
}

DEVICE void mma(float (&c)[4], float4 a, float b0, float b1) {
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
               : "r"(__float_as_uint(a.x)), "r"(__float_as_uint(a.y)), "r"(__float_as_uint(a.z)), "r"(__float_as_uint(a.w)),
                 "r"(__float_as_uint(b0)), "r"(__float_as_uint(b1)));
}
#endif

// array is entry i of a kernel's table.
template <typename T> DEVICE T* array(void* const* table, int i) {
  return (T*)__cvta_global_to_generic(__ldg((const unsigned long long*)table + i));  // so that the compiler knows it is not shared memory
}

// Pointwise functions. Each propagates NaN, as the interpreter's do, so that an overflow is noticed.

template <typename T> DEVICE T relu(T x) { return x < 0 ? T(0) : x; }
template <typename T> DEVICE T maximum(T a, T b) { return a > b || a != a ? a : b; }
DEVICE double softplus(double x) { return relu(x) + log1p(exp(-fabs(x))); }
DEVICE double sigmoid(double x) { return 1 / (1 + exp(-x)); }

#if TF32
// The GPU's fast exponential and logarithm have an error under 1e-6 here, far less than TF32's rounding.
DEVICE float softplus(float x) { return relu(x) + __logf(1 + __expf(-fabsf(x))); }
DEVICE float sigmoid(float x) { return __fdividef(1, 1 + __expf(-x)); }
DEVICE float operand(float x) { return roundToTF32(x); }
#else
DEVICE float softplus(float x) { return relu(x) + log1pf(expf(-fabsf(x))); }
DEVICE float sigmoid(float x) { return 1 / (1 + expf(-x)); }
DEVICE float operand(float x) { return x; }
#endif

// ψ and ψ′ for x > 0: the recurrence up to 16, then the asymptotic series, which is good to 1e-15 from there.
static __device__ __noinline__ double digamma(double x) {
  double sum = 0;
  for (int i = 0; i < 16 && x < 16; i++, x++) sum -= 1 / x;
  const double r = 1 / (x * x);
  return sum + log(x) - 0.5 / x - r * (1. / 12 - r * (1. / 120 - r * (1. / 252 - r * (1. / 240 - r / 132))));
}

static __device__ __noinline__ double trigamma(double x) {
  double sum = 0;
  for (int i = 0; i < 16 && x < 16; i++, x++) sum += 1 / (x * x);
  const double r = 1 / (x * x);
  return sum + r / 2 + (1 + r * (1. / 6 - r * (1. / 30 - r * (1. / 42 - r * (1. / 30 - r * 5 / 66))))) / x;
}

// Long library functions, compiled once rather than at every use.
static __device__ __noinline__ double logGamma(double x) { return lgamma(x); }
static __device__ __noinline__ double power(double x, double p) { return pow(x, p); }

// Reductions.

struct Plus {
  template <typename T> DEVICE T operator()(T a, T b) const { return a + b; }
};
struct Maximum {
  template <typename T> DEVICE T operator()(T a, T b) const { return maximum(a, b); }
};

template <typename T, typename Reduce> DEVICE T reduceWarp(T x, Reduce reduce) {
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) x = reduce(x, __shfl_xor_sync(0xffffffff, x, distance));
  return x;
}

// reduceBlock reduces the values of all JOB_THREADS threads.
template <typename Reduce> DEVICE double reduceBlock(double x, Reduce reduce) {
  double* warps = (double*)shared;
  x = reduceWarp(x, reduce);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = x;
  __syncthreads();
  x = warps[0];
  for (int w = 1; w < JOB_THREADS / 32; w++) x = reduce(x, warps[w]);
  return x;
}

// Convolutions. A block of 4 warps takes a tile of 8 x 32 pixels and a group of up to 32 output channels.

// outer adds one value of k to a lane's elements of C.
DEVICE void outer(float (&c)[4], float a0, float a1, float b0, float b1) { c[0] += a0 * b0, c[1] += a0 * b1, c[2] += a1 * b0, c[3] += a1 * b1; }

// loadTile fills CHUNK planes of shared memory with a tile of x and the K / 2 pixels around it.
// Outside the image, and beyond the channels that there are, it puts zeros.
template <int H, int W, int K, int CHUNK, int PLANE>
DEVICE void loadTile(float* tile, const float* x, int channels, int top, int left) {
  constexpr int ROWS = 8 + K - 1, COLUMNS = 32 + K - 1;
#pragma unroll 1
  for (int i = threadIdx.x; i < ROWS * COLUMNS; i += 128) {
    const int row = top + i / COLUMNS - K / 2, column = left + i % COLUMNS - K / 2;
    const bool inside = row >= 0 && row < H && column >= 0 && column < W;
    const float* from = x + (inside ? row * W + column : 0);
    float values[CHUNK];  // all the loads are in flight before the first is needed
#pragma unroll
    for (int c = 0; c < CHUNK; c++) values[c] = inside && c < channels ? __ldg(from + c * (H * W)) : 0.f;
#pragma unroll
    for (int c = 0; c < CHUNK; c++) tile[c * PLANE + i] = operand(values[c]);
  }
}

// packed is element i of the weights in the order in which convolve's lanes read them:
// by group, 8 values of k = K · input channel + kernel column, kernel row, 16 output channels, lane and register.
template <int IN, int OUT, int K> DEVICE float packed(const double* weights, unsigned i) {
  constexpr int HALVES = OUT > 16 ? 2 : 1, STEPS = (IN * K + 7) / 8;
  const int part = i % 4, lane = i / 4 % 32, half = i / 128 % HALVES, u = i / (128 * HALVES) % K;
  const int step = i / (128 * HALVES * K) % STEPS, group = i / (128 * HALVES * K * STEPS);
  const int o = 32 * group + 16 * half + lane / 4 + 8 * (part % 2), k = 8 * step + lane % 4 + 4 * (part / 2);
  return o < OUT && k < IN * K ? operand((float)weights[((o * IN + k / K) * K + u) * K + k % K]) : 0.f;
}

// convolve leaves a tile of Conv(x, weights) in shared memory: a channel every RESULT_PLANE floats, a row every 32.
// A is the weights and B the pixels. A warp takes 8 x 8 pixels, and each row that it reads serves all K rows of the kernel.
template <int IN, int OUT, int H, int W, int K, int CHUNK, int PLANE>
DEVICE void convolve(float* tile, const float* x, const float* weights, int group, int top, int left) {
  constexpr int HALVES = OUT > 16 ? 2 : 1, STEPS = (IN * K + 7) / 8, ROWS = 8 + K - 1, COLUMNS = 32 + K - 1;
  static_assert(CHUNK >= IN || CHUNK % 8 == 0, "a chunk must end where a step does");
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, g = lane / 4, t = lane % 4;
  const float4* w = (const float4*)weights + group * (STEPS * K * HALVES * 32);
  float sums[HALVES][8][4] = {};
#pragma unroll 1
  for (int first = 0; first < IN; first += CHUNK) {
    const int channels = IN - first < CHUNK ? IN - first : CHUNK, last = channels * K - 1;
    loadTile<H, W, K, CHUNK, PLANE>(tile, x + first * (H * W), channels, top, left);
    __syncthreads();
    // Past the last k the weights are zero, and any pixel gives zero.
    const auto column = [&](int k) { return k = k < last ? k : last, tile + k / K * PLANE + k % K + 8 * warp; };
#pragma unroll 1
    for (int k = 0; k <= last; k += 8, w += K * HALVES * 32) {
#if TF32
      const float *low = column(k + t) + g, *high = column(k + t + 4) + g;
      float b0[ROWS], b1[ROWS];
#pragma unroll
      for (int r = 0; r < ROWS; r++) b0[r] = low[r * COLUMNS], b1[r] = high[r * COLUMNS];
#pragma unroll
      for (int u = 0; u < K; u++)
#pragma unroll
        for (int h = 0; h < HALVES; h++) {
          const float4 a = __ldg(w + (u * HALVES + h) * 32 + lane);
#pragma unroll
          for (int r = 0; r < 8; r++) mma(sums[h][r], a, b0[r + u], b1[r + u]);
        }
#else
#pragma unroll 1
      for (int j = 0; j < 8 && k + j <= last; j++) {
        const float* pixels = column(k + j) + 2 * t;
        float b0[ROWS], b1[ROWS];
#pragma unroll
        for (int r = 0; r < ROWS; r++) b0[r] = pixels[r * COLUMNS], b1[r] = pixels[r * COLUMNS + 1];
#pragma unroll
        for (int u = 0; u < K; u++)
#pragma unroll
          for (int h = 0; h < HALVES; h++) {
            const float2 a = __ldg((const float2*)(w + (u * HALVES + h) * 32 + 4 * g + j % 4) + j / 4);
#pragma unroll
            for (int r = 0; r < 8; r++) outer(sums[h][r], a.x, a.y, b0[r + u], b1[r + u]);
          }
      }
#endif
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 2 * HALVES; i++)
    if (8 * i + g < OUT)
#pragma unroll
      for (int r = 0; r < 8; r++)
        *(float2*)(tile + (8 * i + g) * RESULT_PLANE + 32 * r + 8 * warp + 2 * t) = {sums[i / 2][r][i % 2 * 2], sums[i / 2][r][i % 2 * 2 + 1]};
  __syncthreads();
}

// weightGradient writes SPLITS partial sums of ConvWeightGrad(x, gradient), each over every SPLITS-th tile. A block takes
// one split, one group of output channels and CHUNK input channels. A is the gradient, k runs over pixels, and B has a column for each tap.
template <int N, int IN, int OUT, int H, int W, int K, int CHUNK, int PLANE, int SPLITS>
DEVICE void weightGradient(float* partial, const float* x, const float* gradient) {
  constexpr int HALVES = OUT > 16 ? 2 : 1, COLUMNS = 32 + K - 1, EIGHTS = (CHUNK * K * K + 31) / 32, CHUNKS = (IN + CHUNK - 1) / CHUNK;
  constexpr int ACROSS = (W + 31) / 32, TILES = ACROSS * ((H + 7) / 8), GROUPS = (OUT + 31) / 32;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, g = lane / 4, t = lane % 4;
  const int first = blockIdx.x % CHUNKS * CHUNK, group = blockIdx.x / CHUNKS % GROUPS, split = blockIdx.x / (CHUNKS * GROUPS);
  const int channels = IN - first < CHUNK ? IN - first : CHUNK, taps = channels * K * K;
  float *gradients = shared, *tile = shared + 16 * HALVES * GRADIENT_PLANE;
  const auto offset = [&](int tap) { return tap < taps ? tap / (K * K) * PLANE + tap / K % K * COLUMNS + tap % K : 0; };
  int offsets[EIGHTS][2];
#pragma unroll
  for (int e = 0; e < EIGHTS; e++) {
    const int tap = 8 * (warp * EIGHTS + e);
    offsets[e][0] = TF32 ? offset(tap + g) + t : offset(tap + 2 * t);
    offsets[e][1] = TF32 ? offsets[e][0] + 4 : offset(tap + 2 * t + 1);
  }
  float sums[HALVES][EIGHTS][4] = {};
#pragma unroll 1
  for (int i = split; i < N * TILES; i += SPLITS) {
    const int n = i / TILES, top = i % TILES / ACROSS * 8, left = i % ACROSS * 32;
    loadTile<H, W, 1, 16 * HALVES, GRADIENT_PLANE>(gradients, gradient + (n * OUT + 32 * group) * (H * W), OUT - 32 * group, top, left);
    loadTile<H, W, K, CHUNK, PLANE>(tile, x + (n * IN + first) * (H * W), channels, top, left);
    __syncthreads();
#pragma unroll 1
    for (int p = 0; p < 32 * (H - top < 8 ? H - top : 8); p += TF32 ? 8 : 1) {
      const float* pixels = tile + p / 32 * COLUMNS + p % 32;
      float b[EIGHTS][2];
#pragma unroll
      for (int e = 0; e < EIGHTS; e++) b[e][0] = pixels[offsets[e][0]], b[e][1] = pixels[offsets[e][1]];
#pragma unroll
      for (int h = 0; h < HALVES; h++) {
        const float *upper = gradients + (16 * h + g) * GRADIENT_PLANE + p, *lower = upper + 8 * GRADIENT_PLANE;
#pragma unroll
        for (int e = 0; e < EIGHTS; e++)
#if TF32
          mma(sums[h][e], {upper[t], lower[t], upper[t + 4], lower[t + 4]}, b[e][0], b[e][1]);
#else
          outer(sums[h][e], *upper, *lower, b[e][0], b[e][1]);
#endif
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < HALVES * EIGHTS * 4; i++) {
    const int h = i / 4 / EIGHTS, e = i / 4 % EIGHTS, part = i % 4;
    const int o = 32 * group + 16 * h + g + 8 * (part / 2), tap = 8 * (warp * EIGHTS + e) + 2 * t + part % 2;
    if (o < OUT && tap < taps) partial[((split * OUT + o) * IN + first) * (K * K) + tap] = sums[h][e][part];
  }
}

// multiply computes one square of 32 x 32 in a batch of M x N products over K terms. TA and TB say which argument is stored transposed.
template <int M, int N, int K, bool TA, bool TB> DEVICE void multiply(double* out, const double* a, const double* b, unsigned block) {
  constexpr int DOWN = (M + 31) / 32, ACROSS = (N + 31) / 32, EACH = 32 * 32 / JOB_THREADS;
  const int matrix = block / (DOWN * ACROSS), top = block / ACROSS % DOWN * 32, left = block % ACROSS * 32;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  double(*rows)[33] = (double(*)[33])shared, (*columns)[33] = rows + 32;  // each by position, then k
  a += matrix * (M * K), b += matrix * (K * N), out += matrix * (M * N);
  double sums[EACH] = {};
  for (int first = 0; first < K; first += 32) {
    for (int line = warp * EACH; line < (warp + 1) * EACH; line++) {
      const int i = TA ? lane : line, ka = TA ? line : lane, j = TB ? line : lane, kb = TB ? lane : line;
      rows[i][ka] = top + i < M && first + ka < K ? a[TA ? (first + ka) * M + top + i : (top + i) * K + first + ka] : 0;
      columns[j][kb] = left + j < N && first + kb < K ? b[TB ? (left + j) * K + first + kb : (first + kb) * N + left + j] : 0;
    }
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < 32; k++)
#pragma unroll
      for (int e = 0; e < EACH; e++) sums[e] += rows[warp * EACH + e][k] * columns[lane][k];
    __syncthreads();
  }
#pragma unroll
  for (int e = 0; e < EACH; e++)
    if (top + warp * EACH + e < M && left + lane < N) out[(top + warp * EACH + e) * N + left + lane] = sums[e];
}
