// Where each master of a service listens, given the one endpoint that the user has named.
#pragma once

#include <string>

namespace sagitta::master {

/// ZeroMQ binds to addresses, not to host names.
std::string bindable(const std::string& endpoint);
/// Whether no other host can reach it.
bool is_local(const std::string& endpoint);

/// It may ask a name server.
bool is_this_host(const std::string& name);

struct MasterPlace {
  int rank = 0;
  int index_on_host = 0;  ///< among the masters
  bool is_beside_first = true;
  std::string host;  ///< as the hostfile calls it, if it was placed by one
};

/// Throws SettingsError if this host has no address in the network of the first master's.
std::string endpoint_at(const MasterPlace& place, const std::string& first);
/// What the first master tells its feeders of one that has bound this endpoint; empty if they cannot reach it.
std::string announcement_of(const MasterPlace& place, const std::string& bound);

}  // namespace sagitta::master
