#include "io/files/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "common/event/errors.hpp"

namespace sagitta {
namespace {

bool is_named(int descriptor, const std::filesystem::path& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && lstat(path.c_str(), &named) == 0 && opened.st_dev == named.st_dev &&
         opened.st_ino == named.st_ino;
}

}  // namespace

// The lock is on a file, since NFS shares a lock between hosts only for a file that is open for writing.
FolderLock::FolderLock(const std::filesystem::path& folder) : path_(folder / ".sagitta-lock") {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error)
    throw SettingsError(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
  while (true) {
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
    if (descriptor_ < 0)
      throw SettingsError(fmt::format("cannot write {}: {}", path_.string(), std::generic_category().message(errno)));
    // A file system without locks, such as Lustre mounted with noflock, gives other errors and can still be written to.
    const bool is_taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_taken && is_named(descriptor_, path_)) return;  // or its last owner has just removed it
    close(descriptor_);
    if (is_taken) {
      throw SettingsError(
          fmt::format("another run is writing into {}; wait for it to end, or give another --out", folder.string()));
    }
  }
}

void FolderLock::release() {
  if (descriptor_ < 0) return;
  if (is_named(descriptor_, path_)) unlink(path_.c_str());
  close(std::exchange(descriptor_, -1));
}

}  // namespace sagitta
