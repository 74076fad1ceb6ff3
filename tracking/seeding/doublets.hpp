#pragma once

#include "common/event/limits.hpp"
#include "tracking/seeding/votes.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// A GPU thread loads for so many steps before it takes the first, and so waits for memory only once.
inline constexpr int kAtOnce = kLanes == 1 ? 4 : 1;

/// A list of the hits that may vote on one side of a pivot, link by link.
class Voters {
 public:
  static constexpr int kRoom = kLanes == 1 ? 64 : 256;
  /// With what a last step may write and read beyond.
  static constexpr int kSlots = kRoom + (kAtOnce + 1) * kLanes;

  [[nodiscard]] SAGITTA_INLINE int size() const { return size_; }
  [[nodiscard]] SAGITTA_INLINE int hit(int voter) const { return names_[voter] & kHitMask; }
  /// Its number among the pivot's.
  [[nodiscard]] SAGITTA_INLINE int link(int voter) const { return names_[voter] >> kHitBits; }

  SAGITTA_INLINE void resize(int size) { size_ = size; }

  /// Puts the kept ones of a vector of hits at `end`, and moves that on. It is the caller's, so that it stays in a
  /// register.
  SAGITTA_INLINE void put(int& end, Mask keep, int link_number, int first_hit, const Chords& chords) {
    const Int lanes = kept_lanes(keep);
    store(lanes + (first_hit + (link_number << kHitBits)), names_ + end);
    if constexpr (kKeepsChords) {
      store(pick(chords.length, lanes), length_ + end);
      store(pick(chords.cross, lanes), cross_ + end);
      store(pick(chords.rise, lanes), rise_ + end);
      store(pick(chords.radius, lanes), radius_ + end);
    }
    end += count(keep);
  }

  /// Of a vector of voters, those that have the link of its first.
  [[nodiscard]] SAGITTA_INLINE Mask alike(int first) const {
    return first_lanes(size_ - first) & ((load(names_ + first) >> kHitBits) == link(first));
  }

  [[nodiscard]] SAGITTA_INLINE Chords chords(const Workspace& work, const Pivot& pivot, int first, Mask valid) const {
    if constexpr (!kKeepsChords) return Chords::to(pivot, Places::from(work, hit(first)));
    const auto read = [&](const float* column)
                          __attribute__((always_inline)) { return select(valid, load(column + first), 1.0F); };
    return {read(length_), read(cross_), read(rise_), read(radius_)};
  }

 private:
  static constexpr int kHitBits = 23;
  static constexpr int kHitMask = (1 << kHitBits) - 1;
  static_assert(limits::kHitsPerEvent < kHitMask && limits::kLayers < 1 << (31 - kHitBits));
  /// A vector would have to gather its hits again. A GPU thread has too little fast memory, and does.
  static constexpr bool kKeepsChords = kLanes > 1;
  static constexpr int kChords = kKeepsChords ? kSlots : 1;

  int names_[kSlots];
  float length_[kChords], cross_[kChords], rise_[kChords], radius_[kChords];
  int size_;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
