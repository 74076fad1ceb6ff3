#include "cli/service_log.hpp"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

namespace sagitta::cli {
namespace {

class MessageAsJson : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& entry, const std::tm& /*time*/, spdlog::memory_buf_t& line) override {
    const nlohmann::json message = std::string_view(entry.payload.data(), entry.payload.size());
    line.append(message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<MessageAsJson>();
  }
};

}  // namespace

void start_service_log(bool as_json, bool is_verbose) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  formatter->add_flag<MessageAsJson>('*').set_pattern(
      as_json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%e%z","level":"%l","pid":%P,"message":%*})"
              : "%Y-%m-%d %H:%M:%S.%e %l: %v");
  spdlog::set_default_logger(spdlog::stderr_logger_mt("sagitta"));
  spdlog::set_formatter(std::move(formatter));
  spdlog::set_level(is_verbose ? spdlog::level::debug : spdlog::level::info);
}

}  // namespace sagitta::cli
