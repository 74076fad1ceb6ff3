#include "common/detector/hit_binder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/event/limits.hpp"

namespace sagitta {
namespace {

/// ACTS once had a module's number in the lowest bits of its id, and now has eight others below it. These give the id
/// of the same volume, layer and number as `geometry_id_of` does.
std::uint64_t renumbered(std::uint64_t id, bool is_old) {
  constexpr std::uint64_t kNumberBits = 0xFFFFF;
  return geometry_id_of(volume_of(id), layer_of(id), (is_old ? id : id >> 8) & kNumberBits);
}

/// Returns the first hit that has no row, or the number of hits.
template <class RowOf>
std::size_t find_rows(std::span<const std::uint64_t> ids, RowOf row_of, std::vector<std::int32_t>& rows) {
  for (std::size_t hit = 0; hit < ids.size(); ++hit) {
    const std::optional<int> row = hit > 0 && ids[hit] == ids[hit - 1] ? rows[hit - 1] : row_of(ids[hit]);
    if (!row) return hit;
    rows[hit] = *row;
  }
  return ids.size();
}

/// The order of the keys, and for equal ones that of the cells' other columns. It counts the modules' cells first,
/// which takes a quarter of the time of one sort.
std::vector<std::int32_t> cell_order(const Hits& cells, std::span<const std::uint64_t> keys, std::size_t modules) {
  std::vector<std::int32_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::adjacent_find(keys, std::greater_equal{}) == keys.end()) return order;
  const auto is_before = [&](std::int32_t one, std::int32_t other) {
    std::weak_ordering relation = keys[one] <=> keys[other];
    for (const std::vector<float>* column : {&cells.value, &cells.time}) {
      if (std::is_eq(relation) && !column->empty()) relation = std::weak_order((*column)[one], (*column)[other]);
    }
    return std::is_lt(relation);
  };
  std::vector<std::int32_t> next(modules + 1);
  for (const std::uint64_t key : keys) ++next[(key >> 32) + 1];
  std::inclusive_scan(next.begin(), next.end(), next.begin());
  for (std::int32_t cell = 0; cell < std::ssize(keys); ++cell) order[next[keys[cell] >> 32]++] = cell;
  for (std::size_t module = 0; module < modules; ++module)
    std::sort(order.begin() + (module > 0 ? next[module - 1] : 0), order.begin() + next[module], is_before);
  return order;
}

}  // namespace

/// The columns, and those of their values that the event itself does not hold.
struct HitBinder::Bound {
  std::shared_ptr<const Hits> hits;
  HitColumns columns;
  std::vector<std::int32_t> module, channels;
  std::vector<float> x, y, z, value, time;
};

HitBinder::HitBinder(const Detector& detector, const Hits& mask)
    : table_(detector.modules),
      detector_name_(detector.name),
      wanted_{table_ && table_->has_ids, detector.measures_time()} {
  if (wanted_.modules) {
    const bool is_old = std::ranges::any_of(table_->modules, [](const Module& module) {
      return renumbered(module.id, false) == geometry_id_of(volume_of(module.id), layer_of(module.id), 0);
    });
    for (const Module& module : table_->modules)
      numbered_rows_.emplace_back(renumbered(module.id, is_old), numbered_rows_.size());
    std::ranges::sort(numbered_rows_);
    if (std::ranges::adjacent_find(numbered_rows_, {}, [](const auto& row) { return row.first; }) !=
        numbered_rows_.end())
      numbered_rows_.clear();
  }
  try {
    if (mask.are_cells) masked_ = keys_of(mask);
  } catch (const EventError& error) {
    throw SettingsError(fmt::format("the mask does not suit the detector: {}", error.what()));
  }
  std::ranges::sort(masked_);
}

SharedHits HitBinder::bind(std::shared_ptr<const Hits> hits, std::string_view origin) const try {
  HitColumns columns = hits->columns();
  if (!wanted_.times) columns.time = {};
  if (!table_) columns.var_local0 = columns.var_local1 = {};
  if (!hits->are_cells && !masked_.empty())
    throw EventError("a mask applies to cells, and these are hits; name the files of cells, not their folder");
  if (!hits->are_cells && (!wanted_.modules || hits->geometry_id.empty())) return {columns, std::move(hits)};
  const auto bound = std::make_shared<Bound>(Bound{std::move(hits), columns});
  bound->hits->are_cells ? sort_cells(*bound) : place_hits(*bound);
  return {bound->columns, bound};
} catch (const EventError& error) {
  if (origin.empty()) throw;
  throw EventError(fmt::format("{}: {}", origin, error.what()));
}

Hits HitBinder::placed(const std::shared_ptr<const Hits>& hits) const {
  Hits copy = *hits;
  if (hits->local0.empty()) return copy;
  const SharedHits bound = bind(hits);
  copy.x.assign(bound.x.begin(), bound.x.end()), copy.y.assign(bound.y.begin(), bound.y.end());
  copy.z.assign(bound.z.begin(), bound.z.end());
  return copy;
}

std::vector<std::int32_t> HitBinder::rows_of(const Hits& hits) const {
  std::vector<std::int32_t> rows(hits.size());
  const std::size_t unknown = find_rows(hits.geometry_id, [&](std::uint64_t id) { return table_->row_of(id); }, rows);
  if (unknown == rows.size()) return rows;
  for (const bool is_old : {false, true}) {
    const auto row_of = [&](std::uint64_t id) -> std::optional<int> {
      const auto found = std::ranges::lower_bound(numbered_rows_, std::pair(renumbered(id, is_old), 0));
      if (!is_acts_id(id) || found == numbered_rows_.end() || found->first != renumbered(id, is_old))
        return std::nullopt;
      return found->second;
    };
    if (find_rows(hits.geometry_id, row_of, rows) == rows.size()) return rows;
  }
  throw EventError(fmt::format("{} is on {}, which detector '{}' does not have",
                               hits.are_cells ? "a cell" : "hit " + hits.id_text(hits.id[unknown]),
                               module_name(hits.geometry_id[unknown]), detector_name_));
}

void HitBinder::place_hits(Bound& bound) const {
  // Further than any misalignment, or any error of a hit but that along a strip.
  constexpr float kFarOff = 10;  // mm
  const Hits& hits = *bound.hits;
  bound.columns.module = bound.module = rows_of(hits);
  const bool is_local = !hits.local0.empty();
  std::vector<std::array<std::pair<float, float>, 2>> reach;
  for (const Sensor& sensor : table_->sensors) {
    auto& [u, v] = reach.emplace_back(std::array{sensor.extent(0), sensor.extent(1)});
    const float slack = kFarOff + 6 * sensor.sigma(1);
    u = {u.first - kFarOff, u.second + kFarOff}, v = {v.first - slack, v.second + slack};
  }
  for (std::vector<float>* column : {&bound.x, &bound.y, &bound.z}) column->resize(is_local ? hits.size() : 0);
  for (std::size_t hit = 0; hit < hits.size(); ++hit) {
    const Module& module = table_->modules[bound.module[hit]];
    const Triple at = is_local ? module.at({hits.local0[hit], hits.local1.empty() ? 0 : hits.local1[hit]})
                               : Triple{hits.x[hit], hits.y[hit], hits.z[hit]};
    if (is_local) bound.x[hit] = at[0], bound.y[hit] = at[1], bound.z[hit] = at[2];
    const Triple offset = minus(at, module.centre);
    const auto beyond = [&](const Triple& axis, std::pair<float, float> range) {
      return dot(offset, axis) < range.first || dot(offset, axis) > range.second;
    };
    if (beyond(module.u, reach[module.sensor][0]) || beyond(module.v, reach[module.sensor][1]) ||
        beyond(module.normal(), {-kFarOff, kFarOff})) {
      throw EventError(fmt::format(
          "hit {} at ({:.1f}) lies off its {} at ({:.1f}); check the detector, and that lengths are in mm. Without "
          "ids, hits find their modules by position",
          hits.id_text(hits.id[hit]), fmt::join(at, ", "), module_name(module.id), fmt::join(module.centre, ", ")));
    }
  }
  if (is_local) bound.columns.x = bound.x, bound.columns.y = bound.y, bound.columns.z = bound.z;
}

std::vector<std::uint64_t> HitBinder::keys_of(const Hits& cells) const {
  if (!wanted_.modules) {
    throw EventError(
        fmt::format("cells need modules with ids, and detector '{}' has none; make one with 'sagitta detector import'",
                    detector_name_));
  }
  if (cells.channel0.size() != cells.size() || cells.channel1.size() != cells.size())
    throw EventError("each cell needs a geometry_id, a channel0 and a channel1");
  const std::vector<std::int32_t> rows = rows_of(cells);
  std::vector<std::uint64_t> keys(rows.size());
  for (std::size_t cell = 0; cell < keys.size(); ++cell) {
    check_channels(*table_, table_->modules[rows[cell]], cells.channel0[cell], cells.channel1[cell]);
    keys[cell] = static_cast<std::uint64_t>(rows[cell]) << 32 |
                 static_cast<std::uint32_t>(packed_channels(cells.channel0[cell], cells.channel1[cell]));
  }
  return keys;
}

void HitBinder::sort_cells(Bound& bound) const {
  const Hits& cells = *bound.hits;
  const std::vector<std::uint64_t> keys = keys_of(cells);
  std::vector<std::int32_t> order = cell_order(cells, keys, table_->modules.size());
  if (!masked_.empty())
    std::erase_if(order, [&](std::int32_t cell) { return std::ranges::binary_search(masked_, keys[cell]); });
  const auto fill = [&](auto& column, bool is_there, auto value_of) {
    column.resize(is_there ? order.size() : 0);
    if (is_there) std::ranges::transform(order, column.begin(), value_of);
  };
  fill(bound.module, true, [&](std::int32_t cell) { return static_cast<std::int32_t>(keys[cell] >> 32); });
  fill(bound.channels, true, [&](std::int32_t cell) { return static_cast<std::int32_t>(keys[cell]); });
  fill(bound.value, !cells.value.empty(), [&](std::int32_t cell) { return cells.value[cell]; });
  fill(bound.time, !bound.columns.time.empty(), [&](std::int32_t cell) { return cells.time[cell]; });
  bound.columns = {
      .module = bound.module, .time = bound.time, .channels = bound.channels, .value = bound.value, .are_cells = true};
}

void check_channels(const ModuleTable& table, const Module& module, int channel0, int channel1) {
  const auto [along_u, along_v] = table.sensor_of(module).channels;
  if (channel0 >= 0 && channel0 < along_u && channel1 >= 0 && channel1 < along_v) return;
  if (along_u == 0) {
    throw EventError(fmt::format("a cell is on {}, which has no channels; import the detector with its --digitization",
                                 module_name(module.id)));
  }
  throw EventError(fmt::format("the channel ({}, {}) is outside the grid of {} by {} of {}", channel0, channel1,
                               along_u, along_v, module_name(module.id)));
}

}  // namespace sagitta
