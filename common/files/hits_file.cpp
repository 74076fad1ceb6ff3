#include "common/files/hits_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/files/table_reader.hpp"
#include "common/model/hit_order.hpp"
#include "common/model/limits.hpp"

namespace sagitta {
namespace {

void check_unique(const Hits& sorted, const std::vector<std::int32_t>& rows, const std::vector<std::uint32_t>& lines,
                  const TableReader& table) {
  const auto place = static_cast<std::size_t>(std::ranges::adjacent_find(sorted.id) - sorted.id.begin());
  if (place == sorted.size()) return;
  const auto [first, second] = std::minmax(lines[rows[place]], lines[rows[place + 1]]);
  table.fail_at(second,
                fmt::format("hit_id {} is on line {} already; a file holds one event", sorted.id[place], first));
}

Hits read_rows(TableReader table) {
  const bool is_simulated = !table.find({"x"}) || !table.find({"y"});
  const int x = table.column(is_simulated ? "tx" : "x");
  const int y = table.column(is_simulated ? "ty" : "y");
  const auto z = table.find({is_simulated ? "tz" : "z"});
  const auto id = table.find(kIdColumns);
  const auto event = table.find({"event_id"});
  // Two space points may be built on one strip and so have one measurement.
  const bool ids_are_unique = table.find({"hit_id"}).has_value();

  Hits hits;
  std::vector<std::uint32_t> lines;
  std::string event_name;
  while (table.next_row()) {
    if (hits.size() == limits::kHitsPerEvent)
      table.fail(fmt::format("the event has more than the limit of {} hits", limits::kHitsPerEvent));
    if (event && hits.size() == 0) event_name = table.text(*event);
    if (event && table.text(*event) != event_name) table.fail("event_id changes here; a file holds one event");
    const std::int64_t hit_id = id ? table.integer(*id) : static_cast<std::int64_t>(hits.size() + 1);
    const float hit_x = table.number(x);
    const float hit_y = table.number(y);
    hits.add(hit_id, hit_x, hit_y, z ? table.number(*z) : 0);
    lines.push_back(static_cast<std::uint32_t>(table.line_number()));
  }
  const std::vector<std::int32_t> order = order_by_id(hits);
  if (order.empty()) return hits;
  Hits sorted = rearranged(hits, order);
  if (ids_are_unique) check_unique(sorted, order, lines, table);
  return sorted;
}

}  // namespace

Hits read_hits(const std::filesystem::path& path) { return read_hits(path.string(), open_bytes(path)); }

Hits read_hits(std::string name, ByteSource source) {
  return read_rows(TableReader(std::move(name), std::move(source), {{"x", "y"}, {"tx", "ty", "tz"}}));
}

}  // namespace sagitta
