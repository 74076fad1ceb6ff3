#pragma once

#include <chrono>
#include <string>
#include <typeinfo>
#include <vector>

namespace sagitta::cpu {

/// The time and the items of each stage, summed over calls.
class StageProfile {
 public:
  struct Row {
    std::string stage;
    double seconds = 0;
    double items = 0;
  };

  void begin();
  void end(const std::type_info& stage, int items);
  /// In the order of first use.
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

 private:
  std::chrono::steady_clock::time_point began_;
  std::vector<Row> rows_;
};

}  // namespace sagitta::cpu
