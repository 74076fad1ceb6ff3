#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/event/errors.hpp"
#include "tracking/planning/plan.hpp"

namespace sagitta::worker {

/// Makes the plans of a worker's streams, each on a thread of its own, since one can take seconds. No call waits.
///
/// Streams with the same settings get the same plan, so that a GPU need not load another between their batches.
class PlanCache {
 public:
  using PlanOrError = std::variant<std::shared_ptr<const tracking::Plan>, EventError>;

  struct Request {
    std::string settings;
    std::future<PlanOrError> running;
    std::optional<PlanOrError> outcome;
  };

  /// Takes serialised Settings. A later `advance` fills in the outcome.
  std::shared_ptr<const Request> request(const std::string& settings);
  /// Starts and collects plans, and forgets those that nobody holds a request for.
  void advance();
  [[nodiscard]] bool is_busy() const;

 private:
  std::vector<std::shared_ptr<Request>> requests_;
  std::shared_ptr<const Request> latest_;  ///< kept, since feeders come and go with the same settings
};

}  // namespace sagitta::worker
