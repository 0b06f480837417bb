#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/payload.h"
#include "base/result.h"

namespace paceline {

// Stays usable after its name is removed or changed.
class File : public ReadableFile {
 public:
  virtual Result<std::uint64_t> size() const = 0;

  // On failure some of the bytes may have been written.
  virtual Result<> write(std::uint64_t position, std::span<const ByteView> buffers) = 0;
  virtual Result<> truncate(std::uint64_t size) = 0;

  // Makes the contents survive a power cut. The name needs Disk::sync_directory as well.
  virtual Result<> sync() = 0;

  // A hint to allocate space for later writes. It does not change the size.
  virtual void reserve(std::uint64_t position, std::uint64_t length) = 0;

  // Drops the clean pages of a range from the page cache, so that the next read asks the disk.
  virtual void forget_cache(std::uint64_t position, std::uint64_t length) = 0;
};

enum class OpenMode : std::uint8_t {
  existing,  // Fails with std::errc::no_such_file_or_directory.
  or_create,
  emptied,  // Created, or cut to nothing.
};

struct DirectoryEntry {
  std::string name;
  bool is_directory = false;
};

struct DiskSpace {
  std::uint64_t capacity = 0;
  std::uint64_t available = 0;
};

// Released by its destructor, and when the process dies.
class DirectoryLock {
 public:
  virtual ~DirectoryLock() = default;
};

// Safe from any thread. Errors name the path.
class Disk {
 public:
  virtual ~Disk() = default;

  virtual Result<std::shared_ptr<File>> open(const std::string& path, OpenMode mode) = 0;

  // Sorted by name.
  virtual Result<std::vector<DirectoryEntry>> list(const std::string& directory) = 0;

  // With its parents. It may exist already.
  virtual Result<> make_directory(const std::string& path) = 0;

  // Replaces a file at `to` in one step. Directories can be renamed too.
  virtual Result<> rename(const std::string& from, const std::string& to) = 0;

  // A file, or a directory with all that is in it. It need not exist.
  virtual Result<> remove(const std::string& path) = 0;

  // Makes the creation, renaming and removal of the directory's entries survive a power cut.
  virtual Result<> sync_directory(const std::string& path) = 0;

  // Of the file system that holds `path`, which must exist.
  virtual Result<DiskSpace> space(const std::string& path) = 0;

  // Fails with std::errc::resource_unavailable_try_again while another holder has it.
  virtual Result<std::unique_ptr<DirectoryLock>> lock(const std::string& directory) = 0;
};

inline bool is_missing(const Error& error) {
  return error.code == std::errc::no_such_file_or_directory;
}

inline bool is_out_of_space(const Error& error) {
  return error.code == std::errc::no_space_on_device || error.code == std::errc::file_too_large ||
         error.code == std::errc{EDQUOT};
}

inline bool is_out_of_descriptors(const Error& error) {
  return error.code == std::errc::too_many_files_open ||
         error.code == std::errc::too_many_files_open_in_system;
}

// The device or its file system is at fault, and not one file.
inline bool is_disk_failure(const Error& error) {
  return error.code == std::errc::io_error || error.code == std::errc::read_only_file_system;
}

// For what must not be tried again whatever the system calls it, such as a sync that failed.
inline Error as_disk_failure(Error error) {
  return {std::move(error.message), std::errc::io_error};
}

template <typename T>
Result<T> fatally(Result<T> result) {
  if (!result) return std::unexpected(as_disk_failure(std::move(result.error())));
  return result;
}

}  // namespace paceline
