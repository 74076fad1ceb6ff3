#pragma once

#include <memory>
#include <vector>

#include "common/detector/detector.hpp"
#include "common/event/event.hpp"
#include "common/event/event_batch.hpp"

namespace sagitta {

/// Turns events as users have them into the columns that devices read: ids become rows of the table of modules, local
/// positions become global ones, and cells are sorted and masked. Any number of threads may use it at once.
class HitBinder {
 public:
  /// `mask` lists the noisy channels as cells. Throws SettingsError.
  explicit HitBinder(const Detector& detector, const Hits& mask = {});

  [[nodiscard]] WantedColumns wanted() const { return wanted_; }
  /// The hits must have passed `order_by_id`, and keep their order. Throws EventError, which names the hit or the cell,
  /// after the `origin` if there is one.
  [[nodiscard]] SharedHits bind(std::shared_ptr<const Hits> hits, std::string_view origin = {}) const;

  /// A copy of the hits with their global positions, which measurements lack.
  [[nodiscard]] Hits placed(const std::shared_ptr<const Hits>& hits) const;

 private:
  struct Bound;

  void place_hits(Bound& bound) const;
  void sort_cells(Bound& bound) const;
  /// Numbers that sort as the cells do.
  [[nodiscard]] std::vector<std::uint64_t> keys_of(const Hits& cells) const;
  [[nodiscard]] std::vector<std::int32_t> rows_of(const Hits& hits) const;

  std::shared_ptr<const ModuleTable> table_;
  std::string detector_name_;
  WantedColumns wanted_;
  /// The rows by volume, layer and number within the layer.
  std::vector<std::pair<std::uint64_t, std::int32_t>> numbered_rows_;
  std::vector<std::uint64_t> masked_;
};

/// Throws EventError if the module has no such cell.
void check_channels(const ModuleTable& table, const Module& module, int channel0, int channel1);

}  // namespace sagitta
