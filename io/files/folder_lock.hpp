#pragma once

#include <filesystem>

namespace sagitta {

/// Keeps other runs from writing into a folder. The lock ends with this object or with the process, however it ends.
class FolderLock {
 public:
  /// Makes the folder if there is none. Throws SettingsError.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  FolderLock(FolderLock&&) = delete;
  FolderLock& operator=(FolderLock&&) = delete;
  ~FolderLock() { release(); }

  void release();

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace sagitta
