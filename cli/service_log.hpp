#pragma once

namespace sagitta::cli {

/// Sends the log to standard error, one line for each entry.
void start_service_log(bool as_json, bool is_verbose);

}  // namespace sagitta::cli
