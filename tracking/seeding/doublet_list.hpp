#pragma once

#include "common/event/limits.hpp"
#include "tracking/seeding/votes.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// A GPU thread loads for so many steps before it takes the first, and so waits for memory only once.
inline constexpr int kAtOnce = kLanes == 1 ? 4 : 1;

/// The doublets on one side of a middle hit, window by window.
class Doublets {
 public:
  static constexpr int kCapacity = kLanes == 1 ? 64 : 256;
  /// With what a last step may write and read beyond.
  static constexpr int kSlots = kCapacity + (kAtOnce + 1) * kLanes;

  [[nodiscard]] SAGITTA_INLINE int size() const { return size_; }
  [[nodiscard]] SAGITTA_INLINE int hit(int doublet) const { return keys_[doublet] & kHitMask; }
  /// Its window's number among the middle hit's.
  [[nodiscard]] SAGITTA_INLINE int window(int doublet) const { return keys_[doublet] >> kHitBits; }

  SAGITTA_INLINE void resize(int size) { size_ = size; }

  /// Appends the kept lanes of a vector of hits at `end`, and advances that. The caller holds `end`, so that it stays
  /// in a register.
  SAGITTA_INLINE void put(int& end, Mask keep, int window_number, int first_hit, const Chords& chords) {
    const Int lanes = kept_lanes(keep);
    store(lanes + (first_hit + (window_number << kHitBits)), keys_ + end);
    if constexpr (kKeepsChords) {
      store(pick(chords.length, lanes), length_ + end);
      store(pick(chords.cross, lanes), cross_ + end);
      store(pick(chords.rise, lanes), rise_ + end);
      store(pick(chords.radius, lanes), radius_ + end);
    }
    end += count(keep);
  }

  /// Of a vector of doublets, those that have the window of its first.
  [[nodiscard]] SAGITTA_INLINE Mask alike(int first) const {
    return first_lanes(size_ - first) & ((load(keys_ + first) >> kHitBits) == window(first));
  }

  [[nodiscard]] SAGITTA_INLINE Chords chords(const Workspace& work, const MiddleHit& middle, int first,
                                             Mask valid) const {
    if constexpr (!kKeepsChords) return Chords::to(middle, HitPositions::from(work, hit(first)));
    const auto read = [&](const float* column) SAGITTA_LAMBDA { return select(valid, load(column + first), 1.0F); };
    return {read(length_), read(cross_), read(rise_), read(radius_)};
  }

 private:
  static constexpr int kHitBits = 23;
  static constexpr int kHitMask = (1 << kHitBits) - 1;
  static_assert(limits::kHitsPerEvent < kHitMask && limits::kLayers < 1 << (31 - kHitBits));
  /// A vector stores its chords, to spare a gather. A GPU thread has too little fast memory, and computes them again.
  static constexpr bool kKeepsChords = kLanes > 1;
  static constexpr int kChords = kKeepsChords ? kSlots : 1;

  int keys_[kSlots];
  float length_[kChords], cross_[kChords], rise_[kChords], radius_[kChords];
  int size_;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
