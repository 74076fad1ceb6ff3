#include "common/files/result_files.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/files/event_files.hpp"
#include "common/files/result_rows.hpp"
#include "common/model/hit_owner.hpp"

namespace sagitta {
namespace {

/// An event's trigger file is written last and removed first, so it vouches for the others.
constexpr std::array<std::string_view, 5> kTables{"trigger", "tracks", "vertices", "assignment", "submission"};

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
std::string table_text(const Hits& hits, const Reconstruction& found) {
  std::vector<std::string> names;
  Row{}.for_each_cell([&](auto /*value*/, auto... name) { names.push_back(column_name(name...)); });
  CsvText csv(fmt::to_string(fmt::join(names, ",")));
  Row::for_each(hits, found, [&](const Row& row) {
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
std::string submission_text(std::string_view event, const Hits& hits, const Reconstruction& found) {
  std::vector<int> owner(hits.size());
  const auto length_of = [&](int track_id) { return found.tracks[track_id - 1].hit_count; };
  found.for_each_hit([&](int hit, int track) { claim_hit(owner[hit], track + 1, length_of); });
  CsvText csv("event_id,hit_id,track_id");
  const std::uint64_t event_id = event_number(event);
  for (std::size_t hit = 0; hit < hits.size(); ++hit) {
    csv.add(event_id, hits.id[hit], owner[hit]);
    csv.end_row();
  }
  return csv.take();
}

}  // namespace

std::filesystem::path ResultFolder::path_of(std::string_view event, std::string_view table) const {
  return folder_ / fmt::format("{}-{}.csv", event, table);
}

bool ResultFolder::holds_results() const {
  std::error_code ignored;
  const std::filesystem::directory_iterator entries(folder_, ignored);
  return std::any_of(begin(entries), end(entries), [](const std::filesystem::directory_entry& entry) {
    return std::ranges::any_of(kTables, [&](std::string_view table) {
      return entry.path().string().ends_with(fmt::format("-{}.csv", table));
    });
  });
}

bool ResultFolder::has_all(std::string_view event) const {
  const auto has = [&](std::string_view table) { return exists(path_of(event, table)); };
  return has("trigger") && (!with_submission_ || has("submission") || !has("tracks"));
}

void ResultFolder::remove_drafts() const { remove_orphaned_drafts(folder_); }

void ResultFolder::write(std::string_view event, const Hits& hits, const Reconstruction& found) const {
  std::vector<FileText> files;
  if (found.is_kept) {
    if (with_submission_) files.push_back({path_of(event, "submission"), submission_text(event, hits, found)});
    files.push_back({path_of(event, "assignment"), table_text<AssignmentRow>(hits, found)});
    files.push_back({path_of(event, "vertices"), table_text<VertexRow>(hits, found)});
    files.push_back({path_of(event, "tracks"), table_text<TrackRow>(hits, found)});
  }
  files.push_back({path_of(event, "trigger"), trigger_text(menu_, found.fired)});
  std::error_code ignored;
  if (!with_submission_)
    std::filesystem::remove(path_of(event, "submission"), ignored);  // it would be of an earlier run
  write_files(files);
}

void ResultFolder::remove(std::string_view event) const {
  std::error_code ignored;
  for (const std::string_view table : kTables) std::filesystem::remove(path_of(event, table), ignored);
}

}  // namespace sagitta
