// The lanes of the widest vector that this translation unit is compiled for.
#pragma once

#include <hwy/highway.h>

#include <cstdint>

#ifdef SAGITTA_COMPILE_QUICKLY
#define SAGITTA_INLINE inline  // a whole stage in one instrumented function takes many minutes to compile
#else
#define SAGITTA_INLINE __attribute__((always_inline)) inline
#endif
#define SAGITTA_OUT_OF_LINE __attribute__((noinline)) inline
#define SAGITTA_UNROLL _Pragma("GCC unroll 16")
#define SAGITTA_KEEP_LOOP
#define SAGITTA_LANES HWY_NAMESPACE

namespace sagitta::tracking::SAGITTA_LANES {
namespace raw {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Ints = hn::RebindToSigned<Floats>;
using Words = hn::RebindToUnsigned<Floats>;
using F = hn::Vec<Floats>;
using I = hn::Vec<Ints>;
using M = hn::Mask<Floats>;

template <class T>
using Tag = hn::Rebind<T, Floats>;
template <class V>
SAGITTA_INLINE auto mask_for(M m) {
  return hn::RebindMask(hn::DFromV<V>(), m);
}

template <class T>
SAGITTA_INLINE auto splat(T a) {
  return hn::Set(Tag<T>(), a);
}
template <class T>
SAGITTA_INLINE auto load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}
template <class T>
SAGITTA_INLINE auto gather(const T* base, I index) {
#if HWY_TARGET == HWY_AVX2
  // Eight loads measure no slower than the instruction, and up to a third quicker where gathers come together.
  alignas(32) std::int32_t at[8];
  hn::Store(index, Ints(), at);
  asm("" : "+m"(at));  // or GCC extracts the lanes one by one
  const auto all = [&](int lane) { return hn::BitCast(Floats(), splat(base[at[lane]])).raw; };
  const __m256 low =
      _mm256_blend_ps(_mm256_blend_ps(all(0), all(1), 0x02), _mm256_blend_ps(all(2), all(3), 0x08), 0x0C);
  const __m256 high =
      _mm256_blend_ps(_mm256_blend_ps(all(4), all(5), 0x20), _mm256_blend_ps(all(6), all(7), 0x80), 0xC0);
  return hn::BitCast(Tag<T>(), F{_mm256_blend_ps(low, high, 0xF0)});
#else
  return hn::GatherIndex(Tag<T>(), base, index);
#endif
}
template <class V, class T>
SAGITTA_INLINE void store(V a, T* to) {
  hn::StoreU(a, Tag<T>(), to);
}
template <class V>
SAGITTA_INLINE V select(M m, V a, V b) {
  return hn::IfThenElse(mask_for<V>(m), a, b);
}
template <class V>
SAGITTA_INLINE V min(V a, V b) {
  return hn::Min(a, b);
}
template <class V>
SAGITTA_INLINE V max(V a, V b) {
  return hn::Max(a, b);
}
template <class V>
SAGITTA_INLINE M less(V a, V b) {
  return hn::RebindMask(Floats(), hn::Lt(a, b));
}
template <class V>
SAGITTA_INLINE M equal(V a, V b) {
  return hn::RebindMask(Floats(), hn::Eq(a, b));
}
template <class V>
SAGITTA_INLINE V add(V a, V b) {
  return hn::Add(a, b);
}
template <class V>
SAGITTA_INLINE V sub(V a, V b) {
  return hn::Sub(a, b);
}
template <class V>
SAGITTA_INLINE V mul(V a, V b) {
  return hn::Mul(a, b);
}

SAGITTA_INLINE F div(F a, F b) { return hn::Div(a, b); }
SAGITTA_INLINE F neg(F a) { return hn::Neg(a); }
SAGITTA_INLINE F abs(F a) { return hn::Abs(a); }
SAGITTA_INLINE F sqrt(F a) { return hn::Sqrt(a); }
SAGITTA_INLINE F mul_add(F a, F b, F c) { return hn::MulAdd(a, b, c); }
SAGITTA_INLINE F mul_sub(F a, F b, F c) { return hn::MulSub(a, b, c); }
SAGITTA_INLINE F neg_mul_add(F a, F b, F c) { return hn::NegMulAdd(a, b, c); }

SAGITTA_INLINE I bit_and(I a, I b) { return hn::And(a, b); }
SAGITTA_INLINE I bit_or(I a, I b) { return hn::Or(a, b); }
SAGITTA_INLINE I shift_left(I a, int bits) { return hn::ShiftLeftSame(a, bits); }
SAGITTA_INLINE I shift_right(I a, int bits) {
  return hn::BitCast(Ints(), hn::ShiftRightSame(hn::BitCast(Words(), a), bits));
}
SAGITTA_INLINE int least_of_lanes(I a) { return hn::GetLane(hn::MinOfLanes(Ints(), a)); }
SAGITTA_INLINE I iota() {
  alignas(64) static constexpr std::int32_t kOrder[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return hn::Load(Ints(), kOrder);
}

SAGITTA_INLINE I truncate(F a) { return hn::ConvertTo(Ints(), a); }
SAGITTA_INLINE F convert(I a) { return hn::ConvertTo(Floats(), a); }
SAGITTA_INLINE I to_bits(F a) { return hn::BitCast(Ints(), a); }
SAGITTA_INLINE F from_bits(I a) { return hn::BitCast(Floats(), a); }

SAGITTA_INLINE M both(M a, M b) { return hn::And(a, b); }
SAGITTA_INLINE M either(M a, M b) { return hn::Or(a, b); }
SAGITTA_INLINE M invert(M a) { return hn::Not(a); }
SAGITTA_INLINE M first(int count) { return less(iota(), splat(count)); }
SAGITTA_INLINE bool none(M a) { return hn::AllFalse(Floats(), a); }
SAGITTA_INLINE int count(M a) { return static_cast<int>(hn::CountTrue(Floats(), a)); }
SAGITTA_INLINE unsigned bits(M a) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(Floats(), a, bytes);
  return bytes[0] | (static_cast<unsigned>(bytes[1]) << 8);
}

/// For each mask, the numbers of its lanes.
struct KeptLanes {
  alignas(32) std::int32_t of[256][8] = {};

  constexpr KeptLanes() {
    for (int mask = 0; mask < 256; ++mask) {
      for (int lane = 0, kept = 0; lane < 8; ++lane) {
        if ((mask >> lane & 1) != 0) of[mask][kept++] = lane;
      }
    }
  }
};
inline constexpr KeptLanes kKeptLanes;

SAGITTA_INLINE I kept_lanes(M keep) {
  // Highway 1.0's own table is a local that GCC copies on every call.
  return hn::MaxLanes(Floats()) > 8 ? hn::Compress(iota(), mask_for<I>(keep)) : load(kKeptLanes.of[bits(keep)]);
}
SAGITTA_INLINE F pick(F a, I lanes) { return hn::TableLookupLanes(a, hn::IndicesFromVec(Floats(), lanes)); }

}  // namespace raw

inline constexpr int kLanes = static_cast<int>(raw::hn::MaxLanes(raw::Floats()));

}  // namespace sagitta::tracking::SAGITTA_LANES
