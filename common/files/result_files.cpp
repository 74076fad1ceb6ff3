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
/// An event's trigger file is written last and removed first, so it vouches for the others.
constexpr std::array<std::string_view, 5> kTables{"trigger", "tracks", "vertices", "assignment", "submission"};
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

  void add_one(const char* word) { text_.append(word) += ','; }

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
  CsvText csv(header + ",vertex_id");
  int track_id = 0;
  for (const Track& track : found.tracks) {
    csv.add(++track_id, track.hit_count, track.chi2, track.ndf, 1 / std::abs(track.parameters[kQOverPt]));
    for (const Parameter parameter : kColumnOrder) csv.add(track.parameters[parameter]);
    for (const Parameter parameter : kColumnOrder) csv.add(std::sqrt(track.covariance[packed(parameter, parameter)]));
    for_each_covariance([&](Parameter row, Parameter column) { csv.add(track.covariance[packed(row, column)]); });
    csv.add(track.vertex);
    csv.end_row();
  }
  return csv.take();
}

std::string vertices_text(const Reconstruction& found) {
  CsvText csv(
      "vertex_id,kind,x,y,z,tracks,chi2,ndf,sigma_x,sigma_y,sigma_z,cov_x_y,cov_x_z,cov_y_z,sum_pt2,pt,mass,flight,"
      "significance,in_material");
  int vertex_id = 0;
  for (const Vertex& vertex : found.vertices) {
    csv.add(++vertex_id, vertex.kind == Vertex::Kind::kPrimary ? "primary" : "displaced");
    csv.add(vertex.position[0], vertex.position[1], vertex.position[2], vertex.tracks, vertex.chi2, vertex.ndf);
    for (int axis = 0; axis < 3; ++axis) csv.add(std::sqrt(vertex.covariance[packed(axis, axis)]));
    csv.add(vertex.covariance[packed(0, 1)], vertex.covariance[packed(0, 2)], vertex.covariance[packed(1, 2)]);
    csv.add(vertex.sum_pt2, vertex.pt, vertex.mass, vertex.flight, vertex.significance, vertex.in_material);
    csv.end_row();
  }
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
    files.push_back({path_of(event, "assignment"), assignment_text(hits, found)});
    files.push_back({path_of(event, "vertices"), vertices_text(found)});
    files.push_back({path_of(event, "tracks"), tracks_text(found)});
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
