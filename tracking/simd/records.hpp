#pragma once

#include "tracking/simd/lanes.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Reads a field of each lane's record; with one load when all lanes have the same record, as they mostly do.
template <class Record>
class Records {
 public:
  SAGITTA_INLINE Records(const Record* records, Int index)
      : index_(index), records_(records), first_(PerLane<int>(index)[0]), same_(none(index != first_)) {}
  SAGITTA_INLINE Records(const Record* records, int index)
      : index_(index), records_(records), first_(index), same_(true) {}

  SAGITTA_INLINE Real operator[](float Record::* field) const {
    return same_ ? Real(records_[first_].*field) : gather(records_, field, index_);
  }
  SAGITTA_INLINE Int operator[](int Record::* field) const {
    return same_ ? Int(records_[first_].*field) : gather(records_, field, index_);
  }

 private:
  Int index_;
  const Record* records_;
  int first_;
  bool same_;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
