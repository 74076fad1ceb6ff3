// The CSV files of one event's result: their names and their text.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "common/event/result_columns.hpp"

namespace sagitta {

/// The version of the result files; summary.json holds it.
inline constexpr int kResultFormat = 1;

/// In the order of writing. The trigger file is written last and removed first, so it vouches for the others.
enum ResultTable : std::uint8_t {
  kSubmissionTable,
  kClustersTable,
  kAssignmentTable,
  kVerticesTable,
  kTracksTable,
  kTriggerTable
};
inline constexpr std::array kResultTables{kSubmissionTable, kClustersTable, kAssignmentTable,
                                          kVerticesTable,   kTracksTable,   kTriggerTable};
inline constexpr std::array<std::string_view, kResultTables.size()> kResultTableNames{
    "submission", "clusters", "assignment", "vertices", "tracks", "trigger"};
using TableSet = std::bitset<kResultTables.size()>;

/// The tables of an event. One that is not kept has only its trigger decision.
TableSet tables_of(bool is_kept, bool with_submission, bool with_clusters);

std::string result_file_name(std::string_view event, ResultTable table);

struct ResultFileName {
  std::string_view event;
  ResultTable table;
};
/// The inverse of `result_file_name`.
std::optional<ResultFileName> parse_result_file_name(std::string_view file_name);

std::string result_text(ResultTable table, std::string_view event, HitIds ids, const ResultColumns& found,
                        const Menu& menu);
/// Whether the file begins as this table does in every release.
bool has_result_header(const std::filesystem::path& file, ResultTable table);

}  // namespace sagitta
