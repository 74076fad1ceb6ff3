#include "io/csv/hits_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <cmath>
#include "common/event/hit_order.hpp"
#include "common/event/limits.hpp"
#include "io/csv/cell_text.hpp"

namespace sagitta {
namespace {

TableReader open_table(std::string name, ByteSource source) {
  return {std::move(name),
          std::move(source),
          {{"x", "y"}, {"global_x", "global_y"}, {"tx", "ty"}, {"local0", "local1"}, {"channel0", "channel1"}}};
}

HitPlaces places_in(const TableReader& table, WantedColumns wanted) try {
  return hit_places(table.header(), wanted);
} catch (const EventError& error) {
  table.fail(error.what());
}

/// In place of a position ACTS writes NaN, or leaves zeros.
bool is_without_position(const TableReader& table, int x, int y) {
  const auto is_unset = [&](int place) { return !has_any(table.text(place), "123456789"); };
  return is_unset(x) && is_unset(y);
}

/// Tells negative ids from those of 2^63 and more, which have the same bits.
class IdSigns {
 public:
  void note(const TableReader& table, int column) {
    (table.text(column).starts_with('-') ? has_negative_ : has_large_) = true;
    if (has_negative_ && has_large_) table.fail(kMixedIds);
  }
  [[nodiscard]] bool are_unsigned() const { return has_large_; }

 private:
  bool has_negative_ = false;
  bool has_large_ = false;
};

/// Collects the optional columns, row by row.
class OptionalReader {
 public:
  explicit OptionalReader(const OptionalPlaces& places) : places_(places) {
    for (int column = 0; column < kWholeColumns; ++column) {
      if (const auto place = places.whole[column]) whole_.emplace_back(column, *place);
    }
    for (int column = 0; column < kRealColumns; ++column) {
      if (const auto place = places.real[column]) real_.emplace_back(column, *place);
    }
  }

  void add_row(TableReader& table) {
    for (const auto& [column, place] : real_) {
      const std::string_view text = table.text(place);
      const bool is_unset = column == kHitTime &&
                            (text.empty() || (!has_any(text, "0123456789") && canonical_name(text).ends_with("nan")));
      values_.real[column].push_back(is_unset ? NAN : table.number(place));
    }
    for (const auto& [column, place] : whole_) values_.whole[column].push_back(table.integer(place));
  }

  void move_to(Hits& hits, const TableReader& table) && try {
    std::move(values_).move_to(hits, places_);
  } catch (const EventError& error) {
    throw EventError(fmt::format("{}: {}", table.name(), error.what()));
  }

 private:
  const OptionalPlaces& places_;
  std::vector<std::pair<int, int>> whole_, real_;
  OptionalValues values_;
};

Hits read_cells(HitsTable file) {
  OptionalReader columns(file.places.optional);
  for (std::size_t cells = 0; file.table.next_row(); ++cells) {
    if (cells == limits::kCellsPerEvent)
      file.table.fail(fmt::format("the event has more than the limit of {} cells", limits::kCellsPerEvent));
    columns.add_row(file.table);
  }
  Hits hits;
  std::move(columns).move_to(hits, file.table);
  return hits;
}

Hits read_rows(HitsTable file) {
  if (file.places.optional.are_cells) return read_cells(std::move(file));
  TableReader& table = file.table;
  const auto& [id, x, y, z, may_share_ids, are_measurements, optional] = file.places;
  Hits hits{.was_given_z = z || !x};
  OptionalReader columns(optional);
  IdSigns signs;
  std::vector<std::uint32_t> lines;
  while (table.next_row()) {
    if (hits.size() == limits::kHitsPerEvent)
      table.fail(fmt::format("the event has more than the limit of {} hits", limits::kHitsPerEvent));
    if (are_measurements && hits.size() == 0 && x && y && is_without_position(table, *x, *y))
      table.fail(kNoGlobalPositions);
    // The coordinates come first, since they show the decimal mark.
    const float hit_x = x ? table.number(*x) : 0;
    const float hit_y = y ? table.number(*y) : 0;
    const float hit_z = z ? table.number(*z) : 0;
    columns.add_row(table);
    const std::int64_t hit_id = id ? table.integer(*id) : static_cast<std::int64_t>(hits.size() + 1);
    if (id && hit_id < 0) signs.note(table, *id);
    hits.add(hit_id, hit_x, hit_y, hit_z);
    lines.push_back(static_cast<std::uint32_t>(table.line_number()));
  }
  hits.ids_are_unsigned = signs.are_unsigned();
  std::move(columns).move_to(hits, table);
  const std::vector<std::int32_t> order = order_by_id(hits);
  if (order.empty() || !id) return hits;
  if (const auto rows = repeated_id(hits, order, may_share_ids)) {
    table.fail_at(lines[rows->second],
                  fmt::format("{} {} is on line {} already; a file holds one event", table.header()[*id],
                              hits.id_text(hits.id[rows->first]), lines[rows->first]));
  }
  return rearranged(hits, order);
}

}  // namespace

HitsTable::HitsTable(std::string name, ByteSource source, WantedColumns wanted)
    : table(open_table(std::move(name), std::move(source))), places(places_in(table, wanted)) {}

bool lacks_global_positions(const std::filesystem::path& path) try {
  TableReader table = open_table(path.string(), open_bytes(path));
  if (!table.find({"local0"}) || table.find({"x"})) return false;
  const auto x = table.find({"global_x"});
  return !x || (table.next_row() && is_without_position(table, *x, table.column("global_y")));
} catch (const EventError&) {
  return false;  // reading it will say what is wrong
}

Hits read_hits(const std::filesystem::path& path, WantedColumns wanted) {
  return read_hits(path.string(), open_bytes(path), wanted);
}

Hits read_hits(std::string name, ByteSource source, WantedColumns wanted) {
  return read_rows({std::move(name), std::move(source), wanted});
}

}  // namespace sagitta
