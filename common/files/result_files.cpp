#include "common/files/result_files.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/files/event_files.hpp"

namespace sagitta {
namespace {

constexpr std::array<std::string_view, kParameters> kNames{"d0", "phi", "q_over_pt", "z0", "eta"};
constexpr std::array kColumnOrder{kQOverPt, kPhi, kEta, kD0, kZ0};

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

  std::string text_;
};

/// Calls `visit(row, column)` for the elements above the diagonal.
template <class Visit>
void for_each_covariance(Visit visit) {
  for (std::size_t row = 0; row < kColumnOrder.size(); ++row) {
    for (std::size_t column = row + 1; column < kColumnOrder.size(); ++column)
      visit(kColumnOrder[row], kColumnOrder[column]);
  }
}

std::string tracks_text(const Reconstruction& found) {
  std::string header = "track_id,hits,chi2,ndf,pt";
  for (const Parameter parameter : kColumnOrder) header += fmt::format(",{}", kNames[parameter]);
  for (const Parameter parameter : kColumnOrder) header += fmt::format(",sigma_{}", kNames[parameter]);
  for_each_covariance(
      [&](Parameter row, Parameter column) { header += fmt::format(",cov_{}_{}", kNames[row], kNames[column]); });
  CsvText csv(header);
  int track_id = 0;
  for (const Track& track : found.tracks) {
    csv.add(++track_id, track.hit_count, track.chi2, track.ndf, 1 / std::abs(track.parameters[kQOverPt]));
    for (const Parameter parameter : kColumnOrder) csv.add(track.parameters[parameter]);
    for (const Parameter parameter : kColumnOrder) csv.add(std::sqrt(track.covariance[packed(parameter, parameter)]));
    for_each_covariance([&](Parameter row, Parameter column) { csv.add(track.covariance[packed(row, column)]); });
    csv.end_row();
  }
  return csv.take();
}

std::string assignment_text(const Hits& hits, const Reconstruction& found) {
  CsvText csv("hit_id,track_id");
  found.for_each_hit([&](int hit, int track) {
    csv.add(hits.id[hit], track + 1);
    csv.end_row();
  });
  return csv.take();
}

/// Every hit once: a shared one goes to the track with more hits, and one on no track to track 0.
std::string submission_text(std::string_view event, const Hits& hits, const Reconstruction& found) {
  std::vector<int> owner(hits.size());
  found.for_each_hit([&](int hit, int track) {
    if (owner[hit] == 0 || found.tracks[track].hit_count > found.tracks[owner[hit] - 1].hit_count)
      owner[hit] = track + 1;
  });
  CsvText csv("event_id,hit_id,track_id");
  const std::uint64_t event_id = event_number(event);
  for (std::size_t hit = 0; hit < hits.size(); ++hit) {
    csv.add(event_id, hits.id[hit], owner[hit]);
    csv.end_row();
  }
  return csv.take();
}

}  // namespace

std::vector<std::filesystem::path> ResultFolder::paths(std::string_view event) const {
  std::vector<std::filesystem::path> all;
  for (const char* table : {"submission", "assignment", "tracks"})
    all.push_back(folder_ / fmt::format("{}-{}.csv", event, table));
  return all;
}

bool ResultFolder::has_all(std::string_view event) const {
  const auto all = paths(event);
  return std::all_of(all.begin() + (with_submission_ ? 0 : 1), all.end(),
                     [](const auto& path) { return exists(path); });
}

void ResultFolder::remove_drafts() const { remove_orphaned_drafts(folder_); }

void ResultFolder::write(std::string_view event, const Hits& hits, const Reconstruction& found) const {
  const auto all = paths(event);
  const std::array<FileText, 3> files{{{all[0], with_submission_ ? submission_text(event, hits, found) : ""},
                                       {all[1], assignment_text(hits, found)},
                                       {all[2], tracks_text(found)}}};
  std::error_code ignored;
  if (!with_submission_) std::filesystem::remove(all[0], ignored);  // it would be of an earlier run
  write_files(std::span(files).subspan(with_submission_ ? 0 : 1));
}

void ResultFolder::remove(std::string_view event) const {
  std::error_code ignored;
  for (const auto& path : paths(event)) std::filesystem::remove(path, ignored);
}

}  // namespace sagitta
