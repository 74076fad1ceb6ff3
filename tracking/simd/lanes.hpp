// The number types of all tracking maths: Real, Int and Mask hold one value per lane.
//
// The same source is compiled once per CPU vector width and once for the GPU, where a thread is one lane. Each
// build has a namespace of its own, SAGITTA_LANES, so that the linker cannot mix them.
//
// Results must not depend on the build. The compilers' own contraction is therefore off, and `a * b + c` is fused
// here, by rule. No result depends on which items share a vector.
#pragma once

#include <cstring>
#include <type_traits>

#ifdef SAGITTA_HIGHWAY
#include "tracking/simd/highway.hpp"
#else
#include "tracking/simd/single_lane.hpp"
#endif

/// After a lambda's parameters. A call would pass its vectors through memory.
#define SAGITTA_LAMBDA __attribute__((always_inline))

namespace sagitta::tracking::SAGITTA_LANES {

struct Mask {
  raw::M v;

  friend SAGITTA_INLINE Mask operator&(Mask a, Mask b) { return {raw::both(a.v, b.v)}; }
  friend SAGITTA_INLINE Mask operator|(Mask a, Mask b) { return {raw::either(a.v, b.v)}; }
  friend SAGITTA_INLINE Mask operator~(Mask a) { return {raw::invert(a.v)}; }
  SAGITTA_INLINE void operator&=(Mask b) { v = raw::both(v, b.v); }
  SAGITTA_INLINE void operator|=(Mask b) { v = raw::either(v, b.v); }
};

SAGITTA_INLINE Mask first_lanes(int count) { return {raw::first(count)}; }
SAGITTA_INLINE Mask all_lanes_if(bool condition) { return first_lanes(condition ? kLanes : 0); }
SAGITTA_INLINE bool none(Mask m) { return raw::none(m.v); }
SAGITTA_INLINE bool any(Mask m) { return !raw::none(m.v); }
SAGITTA_INLINE int count(Mask m) { return raw::count(m.v); }
SAGITTA_INLINE unsigned lane_bits(Mask m) { return raw::bits(m.v); }

/// Arithmetic wraps and `>>` shifts zeros in, which suits angles and bitsets.
struct Int {
  raw::I v;

  Int() = default;
  SAGITTA_INLINE Int(int value) : v(raw::splat(value)) {}  // NOLINT(google-explicit-constructor)
  SAGITTA_INLINE static Int of(raw::I lanes) {
    Int made;
    made.v = lanes;
    return made;
  }

  friend SAGITTA_INLINE Int operator+(Int a, Int b) { return of(raw::add(a.v, b.v)); }
  friend SAGITTA_INLINE Int operator-(Int a, Int b) { return of(raw::sub(a.v, b.v)); }
  friend SAGITTA_INLINE Int operator*(Int a, Int b) { return of(raw::mul(a.v, b.v)); }
  friend SAGITTA_INLINE Int operator&(Int a, Int b) { return of(raw::bit_and(a.v, b.v)); }
  friend SAGITTA_INLINE Int operator|(Int a, Int b) { return of(raw::bit_or(a.v, b.v)); }
  friend SAGITTA_INLINE Int operator<<(Int a, int bits) { return of(raw::shift_left(a.v, bits)); }
  friend SAGITTA_INLINE Int operator>>(Int a, int bits) { return of(raw::shift_right(a.v, bits)); }
  friend SAGITTA_INLINE Mask operator<(Int a, Int b) { return {raw::less(a.v, b.v)}; }
  friend SAGITTA_INLINE Mask operator>(Int a, Int b) { return b < a; }
  friend SAGITTA_INLINE Mask operator<=(Int a, Int b) { return ~(b < a); }
  friend SAGITTA_INLINE Mask operator>=(Int a, Int b) { return ~(a < b); }
  friend SAGITTA_INLINE Mask operator==(Int a, Int b) { return {raw::equal(a.v, b.v)}; }
  friend SAGITTA_INLINE Mask operator!=(Int a, Int b) { return ~(a == b); }
  SAGITTA_INLINE void operator+=(Int b) { v = raw::add(v, b.v); }
};

struct Real {
  /// A product that is not rounded yet, so that a sum can fuse with it.
  struct Product {
    raw::F a, b;
  };

  raw::F v;

  Real() = default;
  SAGITTA_INLINE Real(float value) : v(raw::splat(value)) {}  // NOLINT(google-explicit-constructor)
  SAGITTA_INLINE Real(Product p) : v(raw::mul(p.a, p.b)) {}   // NOLINT(google-explicit-constructor)
  SAGITTA_INLINE static Real of(raw::F lanes) {
    Real made;
    made.v = lanes;
    return made;
  }

  friend SAGITTA_INLINE Product operator*(Real a, Real b) { return {a.v, b.v}; }
  friend SAGITTA_INLINE Real operator/(Real a, Real b) { return of(raw::div(a.v, b.v)); }
  friend SAGITTA_INLINE Real operator-(Real a) { return of(raw::neg(a.v)); }
  friend SAGITTA_INLINE Real operator+(Real a, Real b) { return of(raw::add(a.v, b.v)); }
  friend SAGITTA_INLINE Real operator-(Real a, Real b) { return of(raw::sub(a.v, b.v)); }
  friend SAGITTA_INLINE Real operator+(Product p, Real c) { return of(raw::mul_add(p.a, p.b, c.v)); }
  friend SAGITTA_INLINE Real operator+(Real c, Product p) { return p + c; }
  friend SAGITTA_INLINE Real operator+(Product p, Product q) { return p + Real(q); }
  friend SAGITTA_INLINE Real operator-(Product p, Real c) { return of(raw::mul_sub(p.a, p.b, c.v)); }
  friend SAGITTA_INLINE Real operator-(Real c, Product p) { return of(raw::neg_mul_add(p.a, p.b, c.v)); }
  friend SAGITTA_INLINE Real operator-(Product p, Product q) { return p - Real(q); }
  friend SAGITTA_INLINE Mask operator<(Real a, Real b) { return {raw::less(a.v, b.v)}; }
  friend SAGITTA_INLINE Mask operator>(Real a, Real b) { return b < a; }
  friend SAGITTA_INLINE Mask operator==(Real a, Real b) { return {raw::equal(a.v, b.v)}; }
  template <class Term>
  SAGITTA_INLINE void operator+=(Term term) {
    *this = *this + term;
  }
  template <class Term>
  SAGITTA_INLINE void operator-=(Term term) {
    *this = *this - term;
  }
};

SAGITTA_INLINE Real load(const float* from) { return Real::of(raw::load(from)); }
SAGITTA_INLINE Int load(const int* from) { return Int::of(raw::load(from)); }
SAGITTA_INLINE Real gather(const float* base, Int index) { return Real::of(raw::gather(base, index.v)); }
SAGITTA_INLINE Int gather(const int* base, Int index) { return Int::of(raw::gather(base, index.v)); }
SAGITTA_INLINE void store(Real a, float* to) { raw::store(a.v, to); }
SAGITTA_INLINE void store(Int a, int* to) { raw::store(a.v, to); }
/// The numbers of a mask's lanes, side by side, and then any.
SAGITTA_INLINE Int kept_lanes(Mask keep) { return Int::of(raw::kept_lanes(keep.v)); }
SAGITTA_INLINE Real pick(Real a, Int lanes) { return Real::of(raw::pick(a.v, lanes.v)); }

SAGITTA_INLINE Real select(Mask m, Real a, Real b) { return Real::of(raw::select(m.v, a.v, b.v)); }
SAGITTA_INLINE Int choose(Mask m, Int a, Int b) { return Int::of(raw::select(m.v, a.v, b.v)); }
SAGITTA_INLINE Int one_if(Mask m) { return choose(m, 1, 0); }
SAGITTA_INLINE Real min(Real a, Real b) { return Real::of(raw::min(a.v, b.v)); }
SAGITTA_INLINE Real max(Real a, Real b) { return Real::of(raw::max(a.v, b.v)); }
SAGITTA_INLINE Int min(Int a, Int b) { return Int::of(raw::min(a.v, b.v)); }
SAGITTA_INLINE Int max(Int a, Int b) { return Int::of(raw::max(a.v, b.v)); }
/// NaN becomes `low`, so a clamped value is always safe to make an index of.
SAGITTA_INLINE Real clamp(Real a, Real low, Real high) { return min(select(a > low, a, low), high); }
SAGITTA_INLINE Real abs(Real a) { return Real::of(raw::abs(a.v)); }
SAGITTA_INLINE Real sqrt(Real a) { return Real::of(raw::sqrt(a.v)); }
SAGITTA_INLINE Real::Product square(Real a) { return a * a; }

SAGITTA_INLINE Int truncate(Real a) { return Int::of(raw::truncate(a.v)); }
SAGITTA_INLINE Real to_real(Int a) { return Real::of(raw::convert(a.v)); }
SAGITTA_INLINE Int to_bits(Real a) { return Int::of(raw::to_bits(a.v)); }
SAGITTA_INLINE Real from_bits(Int a) { return Real::of(raw::from_bits(a.v)); }
SAGITTA_INLINE Int lane_numbers() { return Int::of(raw::iota()); }

SAGITTA_INLINE int least_of_lanes(Int a) { return raw::least_of_lanes(a.v); }

/// Reads a lane from memory, where a vector that is read often ends up anyway.
template <class Vector>
SAGITTA_INLINE auto lane_of(const Vector& lanes, int lane) {
  std::conditional_t<std::is_same_v<Vector, Real>, float, int> value{};
  memcpy(&value, reinterpret_cast<const char*>(&lanes) + (kLanes == 1 ? 0 : lane * sizeof value), sizeof value);
  return value;
}

/// One field of each lane's record.
template <class Record, class Field>
SAGITTA_INLINE auto gather(const Record* records, Field Record::* field, Int index) {
  return gather(&(records->*field), index * static_cast<int>(sizeof(Record) / sizeof(Field)));
}

/// A vector laid out in memory, for the steps that go lane by lane.
template <class T>
struct PerLane {
  T of[kLanes];

  PerLane() = default;
  template <class Vector>
  SAGITTA_INLINE explicit PerLane(Vector lanes) {
    store(lanes, of);
  }
  SAGITTA_INLINE T operator[](int lane) const { return of[lane]; }
};

/// A GPU hides such waits behind other threads.
SAGITTA_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address);
#endif
}

SAGITTA_INLINE int lowest_bit(unsigned word) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(word)) - 1;
#else
  return __builtin_ctz(word);
#endif
}

SAGITTA_INLINE int bits_set(int word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return __builtin_popcount(word);
#endif
}

/// The numbers of a mask's lanes, for a range-based loop.
class LanesOf {
 public:
  SAGITTA_INLINE explicit LanesOf(Mask m) : left_(lane_bits(m)) {}
  SAGITTA_INLINE explicit LanesOf(unsigned bits) : left_(bits) {}
  [[nodiscard]] SAGITTA_INLINE LanesOf begin() const { return *this; }
  [[nodiscard]] SAGITTA_INLINE static int end() { return 0; }
  SAGITTA_INLINE bool operator!=(int /*end*/) const { return left_ != 0; }
  SAGITTA_INLINE int operator*() const { return lowest_bit(left_); }
  SAGITTA_INLINE void operator++() { left_ &= left_ - 1; }

 private:
  unsigned left_;
};

/// Consecutive items of a list, one per lane. Lanes past the end repeat the last item, so they can be read.
struct Items {
  Int index;
  Mask valid;

  SAGITTA_INLINE Items(int first, int end)
      : index(min(lane_numbers() + first, end - 1)), valid(first_lanes(end - first)) {}
};

}  // namespace sagitta::tracking::SAGITTA_LANES
