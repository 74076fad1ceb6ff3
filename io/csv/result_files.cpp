#include "io/csv/result_files.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

#include "common/event/hit_owner.hpp"
#include "io/csv/event_files.hpp"
#include "io/result_rows.hpp"

namespace sagitta {
namespace {

class CsvText {
 public:
  explicit CsvText(std::string header) : text_(std::move(header) + '\n') {}

  template <class... Values>
  void add(Values... values) {
    (add_one(values), ...);
  }
  void end_row() { text_.back() = '\n'; }
  std::string take() { return std::move(text_); }

 private:
  /// The shortest digits that read back as the same number; nothing for one that is not measured.
  template <class Value>
  void add_one(Value value) {
    std::array<char, 32> digits;
    char* end =
        std::isnan(static_cast<float>(value)) ? digits.data() : fmt::format_to(digits.data(), FMT_COMPILE("{}"), value);
    *end++ = ',';
    text_.append(digits.data(), end - digits.data());
  }

  void add_one(const char* word) { text_.append(word) += ','; }

  std::string text_;
};

template <class Row>
std::string table_text(HitIds ids, const ResultColumns& found) {
  static const std::string kHeader = [] {
    std::vector<std::string> names;
    Row{}.for_each_cell([&](auto /*value*/, auto... name) { names.push_back(column_name(name...)); });
    return fmt::to_string(fmt::join(names, ","));
  }();
  CsvText csv(kHeader);
  Row::for_each(ids, found, [&](const Row& row) {
    row.for_each_cell([&](auto value, auto... /*name*/) { csv.add(value); });
    csv.end_row();
  });
  return csv.take();
}

std::string trigger_text(const Menu& menu, FiredLines fired) {
  CsvText csv("line,fired");
  for (std::size_t line = 0; line < menu.size(); ++line) {
    csv.add(menu[line].name.c_str(), has_fired(fired, line) ? 1 : 0);
    csv.end_row();
  }
  return csv.take();
}

/// Every hit once; one on no track goes to track 0.
std::string submission_text(std::string_view event, HitIds ids, const ResultColumns& found) {
  std::vector<int> owner(found.hit_count(ids));
  const auto length_of = [&](int track_id) { return found.hit_counts[track_id - 1]; };
  found.for_each_hit([&](int hit, int track) { claim_hit(owner[hit], track + 1, length_of); });
  CsvText csv("event_id,hit_id,track_id");
  const std::uint64_t event_id = event_number(event);
  for (std::size_t hit = 0; hit < owner.size(); ++hit) {
    ids.are_unsigned ? csv.add(event_id, static_cast<std::uint64_t>(ids[hit]), owner[hit])
                     : csv.add(event_id, ids[hit], owner[hit]);
    csv.end_row();
  }
  return csv.take();
}

}  // namespace

TableSet tables_of(bool is_kept, bool with_submission, bool with_clusters) {
  return is_kept ? TableSet().set().set(kSubmissionTable, with_submission).set(kClustersTable, with_clusters)
                 : TableSet().set(kTriggerTable);
}

std::string result_file_name(std::string_view event, ResultTable table) {
  return fmt::format("{}-{}.csv", event, kResultTableNames[table]);
}

std::optional<ResultFileName> parse_result_file_name(std::string_view file_name) {
  constexpr std::string_view kEnding = ".csv";
  const std::size_t dash = file_name.rfind('-');
  if (dash == std::string_view::npos || !file_name.ends_with(kEnding)) return std::nullopt;
  file_name.remove_suffix(kEnding.size());
  for (const ResultTable table : kResultTables) {
    if (file_name.substr(dash + 1) == kResultTableNames[table]) return ResultFileName{file_name.substr(0, dash), table};
  }
  return std::nullopt;
}

std::string result_text(ResultTable table, std::string_view event, HitIds ids, const ResultColumns& found,
                        const Menu& menu) {
  switch (table) {
    case kSubmissionTable:
      return submission_text(event, ids, found);
    case kAssignmentTable:
      return ids.are_unsigned ? table_text<UnsignedAssignmentRow>(ids, found) : table_text<AssignmentRow>(ids, found);
    case kClustersTable:
      return table_text<ClusterRow>(ids, found);
    case kVerticesTable:
      return table_text<VertexRow>(ids, found);
    case kTracksTable:
      return found.has_times ? table_text<TimedTrackRow>(ids, found) : table_text<TrackRow>(ids, found);
    case kTriggerTable:
      break;
  }
  return trigger_text(menu, found.fired);
}

bool has_result_header(const std::filesystem::path& file, ResultTable table) {
  static constexpr std::array<std::string_view, kResultTables.size()> kBeginnings{
      "event_id,hit_id,track_id\n",        "hit_id,geometry_id,local0,local1,x,y,z,cells\n", "hit_id,track_id\n",
      "vertex_id,kind,x,y,z,tracks,chi2,", "track_id,hits,chi2,ndf,pt,q_over_pt,",           "line,fired\n"};
  std::string beginning(kBeginnings[table].size(), '\0');
  std::ifstream(file, std::ios::binary).read(beginning.data(), std::ssize(beginning));
  return beginning == kBeginnings[table];
}

}  // namespace sagitta
