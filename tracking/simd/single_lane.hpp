// One lane: a GPU thread's share of the work. Each operation rounds exactly as its twin in highway.hpp does.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define SAGITTA_INLINE __device__ __forceinline__
#define SAGITTA_UNROLL _Pragma("unroll")
#elif defined(SAGITTA_COMPILE_QUICKLY)
#define SAGITTA_INLINE inline
#define SAGITTA_UNROLL
#else
#define SAGITTA_INLINE __attribute__((always_inline)) inline
#define SAGITTA_UNROLL _Pragma("GCC unroll 16")
#endif
#ifdef __CUDACC__
#define SAGITTA_KEEP_LOOP _Pragma("unroll 1")  // threads would part to take different copies of its body
#else
#define SAGITTA_KEEP_LOOP
#endif
#define SAGITTA_OUT_OF_LINE SAGITTA_INLINE
#define SAGITTA_LANES single_lane

namespace sagitta::tracking::SAGITTA_LANES {

inline constexpr int kLanes = 1;

namespace raw {

using F = float;
using I = std::int32_t;
using M = bool;

SAGITTA_INLINE std::uint32_t wrapping(I a) { return static_cast<std::uint32_t>(a); }
template <class To, class From>
SAGITTA_INLINE To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T>
SAGITTA_INLINE T splat(T a) {
  return a;
}
template <class T>
SAGITTA_INLINE T load(const T* from) {
  return *from;
}
template <class T>
SAGITTA_INLINE T gather(const T* base, I index) {
  return base[index];
}
template <class T>
SAGITTA_INLINE void store(T a, T* to) {
  *to = a;
}
template <class T>
SAGITTA_INLINE T select(M m, T a, T b) {
  return m ? a : b;
}
template <class T>
SAGITTA_INLINE T min(T a, T b) {
  return a < b ? a : b;
}
template <class T>
SAGITTA_INLINE T max(T a, T b) {
  return a > b ? a : b;
}
template <class T>
SAGITTA_INLINE M less(T a, T b) {
  return a < b;
}
template <class T>
SAGITTA_INLINE M equal(T a, T b) {
  return a == b;
}

SAGITTA_INLINE F add(F a, F b) { return a + b; }
SAGITTA_INLINE F sub(F a, F b) { return a - b; }
SAGITTA_INLINE F mul(F a, F b) { return a * b; }
SAGITTA_INLINE F div(F a, F b) { return a / b; }
SAGITTA_INLINE F neg(F a) { return -a; }
SAGITTA_INLINE F abs(F a) { return fabsf(a); }
SAGITTA_INLINE F sqrt(F a) { return sqrtf(a); }
SAGITTA_INLINE F mul_add(F a, F b, F c) { return fmaf(a, b, c); }
SAGITTA_INLINE F mul_sub(F a, F b, F c) { return fmaf(a, b, -c); }
SAGITTA_INLINE F neg_mul_add(F a, F b, F c) { return fmaf(-a, b, c); }

SAGITTA_INLINE I add(I a, I b) { return static_cast<I>(wrapping(a) + wrapping(b)); }
SAGITTA_INLINE I sub(I a, I b) { return static_cast<I>(wrapping(a) - wrapping(b)); }
SAGITTA_INLINE I mul(I a, I b) { return static_cast<I>(wrapping(a) * wrapping(b)); }
SAGITTA_INLINE I bit_and(I a, I b) { return a & b; }
SAGITTA_INLINE I bit_or(I a, I b) { return a | b; }
SAGITTA_INLINE I shift_left(I a, int bits) { return static_cast<I>(wrapping(a) << bits); }
SAGITTA_INLINE I shift_right(I a, int bits) { return static_cast<I>(wrapping(a) >> bits); }
SAGITTA_INLINE int least_of_lanes(I a) { return a; }
SAGITTA_INLINE I iota() { return 0; }
SAGITTA_INLINE I kept_lanes(M /*keep*/) { return 0; }
SAGITTA_INLINE F pick(F a, I /*lanes*/) { return a; }

SAGITTA_INLINE I truncate(F a) { return static_cast<I>(a); }
SAGITTA_INLINE F convert(I a) { return static_cast<F>(a); }
SAGITTA_INLINE I to_bits(F a) { return same_bits<I>(a); }
SAGITTA_INLINE F from_bits(I a) { return same_bits<F>(a); }

SAGITTA_INLINE M both(M a, M b) { return a && b; }
SAGITTA_INLINE M either(M a, M b) { return a || b; }
SAGITTA_INLINE M invert(M a) { return !a; }
SAGITTA_INLINE M first(int count) { return count > 0; }
SAGITTA_INLINE bool none(M a) { return !a; }
SAGITTA_INLINE int count(M a) { return a ? 1 : 0; }
SAGITTA_INLINE unsigned bits(M a) { return a ? 1 : 0; }

}  // namespace raw
}  // namespace sagitta::tracking::SAGITTA_LANES
