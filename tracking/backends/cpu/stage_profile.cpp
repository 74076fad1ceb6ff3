#include "tracking/backends/cpu/stage_profile.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace sagitta::cpu {

void StageProfile::begin() { began_ = std::chrono::steady_clock::now(); }

void StageProfile::end(const std::type_info& stage, int items) {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began_;
  const std::unique_ptr<char, decltype(&std::free)> full(abi::__cxa_demangle(stage.name(), nullptr, nullptr, nullptr),
                                                         &std::free);
  std::string name = full.get();
  name.erase(0, name.rfind(':') + 1);
  auto row = std::ranges::find(rows_, name, &Row::stage);
  if (row == rows_.end()) row = rows_.insert(row, {name});
  row->seconds += elapsed.count();
  row->items += items;
}

}  // namespace sagitta::cpu
