// Each operation gives on the GPU what the host computes for it, on edge values and random ones.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <random>
#include <type_traits>
#include <vector>

using i8 = std::int8_t;
using i16 = std::int16_t;
using u16 = std::uint16_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = long long;
using u64 = unsigned long long;

template <class T>
std::vector<T> operands() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> all{0, 1, 2, 31, 32, 33, T(-1), Limits::max(), Limits::lowest()};
  if constexpr (std::is_floating_point_v<T>) {
    all.insert(all.end(), {-0.0, 0.5, -2.5, 65520, 6e-8, 2147483648.0, Limits::min(),
                           Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN()});
  }
  std::mt19937_64 random{1};
  while (all.size() < 26) {
    const u64 bits = random();
    std::memcpy(&all.emplace_back(), &bits, sizeof(T));
    if constexpr (std::is_floating_point_v<T>) all.push_back(T(i32(bits)) / 3e6);
  }
  return all;
}

template <class T, class Result, class Operation>
__global__ void apply(const T* values, Result* results, Operation operation) {
  const int a = blockIdx.x, b = threadIdx.x, count = blockDim.x;
  results[a * count + b] = operation(values[a], values[b], values[(3 * a + 5 * b) % count]);
}

int failures = 0;

// `tolerance` is relative. It is for what the ISA only approximates.
template <class T, class OnDevice, class OnHost>
void compare(const char* name, OnDevice on_device, OnHost on_host, double tolerance = 0) {
  using Result = decltype(on_host(T{}, T{}, T{}));
  const auto values = operands<T>();
  const int count = values.size();
  std::vector<Result> results(count * count);
  T* given;
  Result* taken;
  cudaMalloc(&given, count * sizeof(T));
  cudaMalloc(&taken, results.size() * sizeof(Result));
  cudaMemcpy(given, values.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  apply<<<count, count>>>(given, taken, on_device);
  cudaMemcpy(results.data(), taken, results.size() * sizeof(Result), cudaMemcpyDeviceToHost);
  for (int n = 0; n < count * count; ++n) {
    const T a = values[n / count], b = values[n % count];
    const Result got = results[n],
                 wanted = on_host(a, b, values[(n / count * 3 + n % count * 5) % count]);
    if (std::memcmp(&got, &wanted, sizeof got) == 0 || (got != got && wanted != wanted)) continue;
    if (tolerance > 0 && std::fabs(double(got) - wanted) <= tolerance * (std::fabs(wanted) + 1e-30))
      continue;
    std::printf("%s of %.17Lg and %.17Lg is %.20Lg, not %.20Lg\n", name, (long double)a,
                (long double)b, (long double)got, (long double)wanted);
    ++failures;
    return;
  }
}

#define CHECK(T, device, host, ...)                                    \
  compare<T>(                                                          \
      #T " " #device, [] __device__(T a, T b, T c) { return device; }, \
      [](T a, T b, T c) { return host; } __VA_OPT__(, ) __VA_ARGS__)
#define SAME(T, expression) CHECK(T, expression, expression)

template <int mode, class Operation>
auto rounded(Operation operation) {
  std::fesetround(mode);
  const volatile auto result = operation();
  std::fesetround(FE_TONEAREST);
  return result;
}
#define EACH_ROUNDING(T, function, arguments, host)                                \
  CHECK(T, function##_rn arguments, rounded<FE_TONEAREST>([&] { return host; }));  \
  CHECK(T, function##_rz arguments, rounded<FE_TOWARDZERO>([&] { return host; })); \
  CHECK(T, function##_rd arguments, rounded<FE_DOWNWARD>([&] { return host; }));   \
  CHECK(T, function##_ru arguments, rounded<FE_UPWARD>([&] { return host; }))

template <class To>
To saturated(long double value) {
  using Limits = std::numeric_limits<To>;
  return value >= Limits::max()   ? Limits::max()
         : value <= Limits::min() ? Limits::min()
                                  : To(value);
}

u32 reversed(u32 bits) {
  u32 result = 0;
  for (int n = 0; n < 32; ++n) result |= (bits >> n & 1) << (31 - n);
  return result;
}

u32 permuted(u32 low, u32 high, u32 selectors) {
  u32 result = 0;
  for (int n = 0; n < 4; ++n)
    result |= u32((u64(high) << 32 | low) >> 8 * (selectors >> 4 * n & 7) & 255) << 8 * n;
  return result;
}

template <class T>
void integers() {
  using U = std::conditional_t<sizeof(T) == 8, u64, u32>;
  SAME(T, T(U(a) * U(b) + U(c) - U(a)));
  SAME(T, T(b == 0 || b == T(-1) ? a : a / b));
  SAME(T, T(b == 0 || b == T(-1) ? a : a % b));
  SAME(T, T(a / 7 + 0 * c));
  SAME(T, T((a & b) | (~c ^ a)));
  SAME(T, T(a >> (b & (8 * sizeof(T) - 1))));
  SAME(T, T(U(a) << (b & (8 * sizeof(T) - 1))));
  SAME(T, T(a < b ? a : b >= c ? b : c));
  SAME(T, i64(a) ^ i64(i8(b)) ^ i64(u16(c)) ^ (i64(i32(a)) >> 3));
  SAME(T, float(a));
  SAME(T, double(a));
}

void intrinsics() {
  CHECK(i32, __mulhi(a, b), i32(i64(a) * b >> 32));
  CHECK(u32, __umulhi(a, b), u32(u64(a) * b >> 32));
  CHECK(i64, __mul64hi(a, b), i64(__int128(a) * b >> 64));
  CHECK(u64, __umul64hi(a, b), u64((unsigned __int128)a * b >> 64));
  CHECK(i32, __mul24(a, b), i32(i64(a << 8 >> 8) * (b << 8 >> 8)));
  CHECK(i32, __sad(a, b, c), u32(std::llabs(i64(a) - b) + c));
  CHECK(u64, __popcll(a), std::popcount(a));
  CHECK(u32, __clz(a), std::countl_zero(a));
  CHECK(u64, __ffsll(a), a == 0 ? 0 : std::countr_zero(a) + 1);
  CHECK(u32, __brev(a), reversed(a));
  CHECK(u32, __byte_perm(a, b, c), permuted(a, b, c));
  CHECK(u32, __funnelshift_l(a, b, c), u32((u64(b) << 32 | a) << (c & 31) >> 32));
  CHECK(u32, __funnelshift_rc(a, b, c), u32((u64(b) << 32 | a) >> (c < 32 ? c : 32)));
  CHECK(i32, __dp4a(a, b, c),
        i32(u32(c) + i8(a) * i8(b) + i8(a >> 8) * i8(b >> 8) + i8(a >> 16) * i8(b >> 16) +
            i8(a >> 24) * i8(b >> 24)));
  SAME(i32, i64(a) * b + c);
  SAME(i32, i32(u32(a) << 9) >> 20);
  SAME(u32, (a >> 5 & 0x3FF) | (b & ~0xFFFu));
  SAME(u64, u64(((unsigned __int128)a * b + ((unsigned __int128)c << 37) - b) >> 64));
}

template <class T>
void reals() {
  SAME(T, a + b);
  SAME(T, a - c);
  SAME(T, a * b);
  SAME(T, a / b);
  SAME(T, std::fma(a, b, c));
  SAME(T, std::sqrt(a));
  SAME(T, std::copysign(std::fabs(a), b == b ? -b : b));
  SAME(T, a == b ? a : std::fmin(a, b));
  SAME(T, a == b ? a : std::fmax(a, b));
  SAME(T, (a < b) + 2 * (a >= c) + 4 * !(a <= b) + 8 * (a != c) + 16 * std::isnan(a));
  SAME(T, std::floor(a));
  SAME(T, std::ceil(a));
  SAME(T, std::trunc(a));
  SAME(T, std::rint(a));
  SAME(T, std::fmod(a, b));
  CHECK(T, std::exp(a), std::exp(a), 1e-6);
  CHECK(T, std::log(a), std::log(a), 1e-6);
  CHECK(T, std::sin(a), std::sin(a), 1e-6);
  CHECK(T, std::atan2(a, b), std::atan2(a, b), 1e-6);
}

void roundings() {
  EACH_ROUNDING(float, __fadd, (a, b), a + b);
  EACH_ROUNDING(float, __fdiv, (a, b), a / b);
  EACH_ROUNDING(float, __fmaf, (a, b, c), std::fma(a, b, c));
  EACH_ROUNDING(double, __dmul, (a, b), a* b);
  EACH_ROUNDING(double, __double2float, (a), float(a));
  EACH_ROUNDING(i64, __ll2float, (a), float(a));
  EACH_ROUNDING(u64, __ull2double, (a), double(a));
  EACH_ROUNDING(float, __float2int, (a), a != a ? 0 : saturated<i32>(std::nearbyint(a)));
  EACH_ROUNDING(double, __double2ull, (a), a != a ? 1ULL << 63 : saturated<u64>(std::nearbyint(a)));
  CHECK(float, __saturatef(a), a > 1 ? 1 : a > 0 ? a : 0);
}

// CUDA's headers have these for the host too.
void halves() {
  SAME(float, __half2float(__float2half_rn(a)));
  SAME(float, __half2float(__float2half_rz(a)));
  SAME(float, __half2float(__float2half_rd(a)));
  SAME(float, __half2float(__float2half_ru(a)));
  SAME(float, __bfloat162float(__float2bfloat16_rn(a)));
  SAME(float, __half2float(__hadd(__half(a), __half(b))));
  SAME(float, __high2float(__hmul2(__floats2half2_rn(c, a), __floats2half2_rn(a, b))));
  SAME(float, int(__hlt(__half(a), __half(b))));
}

int main() {
  integers<i16>();
  integers<i32>();
  integers<u32>();
  integers<i64>();
  integers<u64>();
  intrinsics();
  reals<float>();
  reals<double>();
  roundings();
  halves();
  return failures != 0 || cudaDeviceSynchronize() != cudaSuccess;
}
