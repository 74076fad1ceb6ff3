#include "common/system/host.hpp"

#include <sched.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <filesystem>
#include <fstream>
#include <random>

namespace sagitta {

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

const std::string& host_identity() {
  static const std::string kIdentity = [] {
    std::string boot;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
    std::error_code ignored;
    return host_name() + ' ' + boot + ' ' + std::filesystem::read_symlink("/proc/self/ns/net", ignored).string();
  }();
  return kIdentity;
}

int usable_cores() {
  cpu_set_t mask{};
  return sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : CPU_SETSIZE;
}

std::uint64_t random_id() {
  std::random_device source("/dev/urandom");
  return std::uniform_int_distribution<std::uint64_t>(1)(source);
}

}  // namespace sagitta
