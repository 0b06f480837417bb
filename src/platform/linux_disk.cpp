#include "platform/linux_disk.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>

#include <algorithm>
#include <climits>
#include <filesystem>

namespace paceline {
namespace {

class FlockedDirectory final : public DirectoryLock {
 public:
  explicit FlockedDirectory(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

 private:
  Descriptor descriptor_;
};

Result<Descriptor> open_directory(const std::string& path) {
  Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!descriptor.valid()) return errno_failure("open", path);
  return descriptor;
}

Result<> check(std::error_code code, std::string_view action, const std::string& path) {
  if (!code) return {};
  return system_failure(static_cast<std::errc>(code.value()),
                        fmt::format("cannot {} {}", action, path));
}

}  // namespace

Result<> LinuxFile::read(std::uint64_t position, MutableByteView target) const {
  while (!target.empty()) {
    const ssize_t count =
        ::pread(descriptor(), target.data(), target.size(), static_cast<off_t>(position));
    if (count == 0) return failure("cannot read {}: it ends at byte {}", path_, position);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return errno_failure("read", path_);
    position += static_cast<std::size_t>(count);
    target = target.subspan(static_cast<std::size_t>(count));
  }
  return {};
}

Result<std::uint64_t> LinuxFile::size() const {
  struct stat status{};
  if (::fstat(descriptor(), &status) != 0) return errno_failure("examine", path_);
  return static_cast<std::uint64_t>(status.st_size);
}

Result<> LinuxFile::write(std::uint64_t position, std::span<const ByteView> buffers) {
  absl::InlinedVector<iovec, 16> vectors;
  for (const ByteView buffer : buffers) {
    if (!buffer.empty())
      vectors.push_back({const_cast<std::uint8_t*>(buffer.data()), buffer.size()});
  }
  for (std::span<iovec> left(vectors); !left.empty();) {
    const int count = static_cast<int>(std::min<std::size_t>(left.size(), IOV_MAX));
    const ssize_t result =
        ::pwritev(descriptor(), left.data(), count, static_cast<off_t>(position));
    if (result < 0 && errno == EINTR) continue;
    if (result < 0) return errno_failure("write", path_);
    auto written = static_cast<std::size_t>(result);
    position += written;
    for (; !left.empty() && written >= left.front().iov_len; left = left.subspan(1)) {
      written -= left.front().iov_len;
    }
    if (written > 0) {
      left.front() = {static_cast<char*>(left.front().iov_base) + written,
                      left.front().iov_len - written};
    }
  }
  return {};
}

Result<> LinuxFile::truncate(std::uint64_t size) {
  if (::ftruncate(descriptor(), static_cast<off_t>(size)) != 0)
    return errno_failure("truncate", path_);
  return {};
}

Result<> LinuxFile::sync() {
  if (::fdatasync(descriptor()) != 0) return errno_failure("sync", path_);
  return {};
}

void LinuxFile::reserve(std::uint64_t position, std::uint64_t length) {
  // Where this fails, the writes allocate for themselves and report a full disk.
  ::fallocate(descriptor(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(position),
              static_cast<off_t>(length));
}

void LinuxFile::forget_cache(std::uint64_t position, std::uint64_t length) {
  if (length == 0) return;  // To the kernel, that would mean the whole rest of the file.
  // The kernel keeps a page that the range covers only in part.
  constexpr std::uint64_t page_size = 4 * kib;
  const std::uint64_t start = position - (position % page_size);
  ::posix_fadvise(descriptor(), static_cast<off_t>(start),
                  static_cast<off_t>(position + length - start), POSIX_FADV_DONTNEED);
}

Result<std::shared_ptr<File>> LinuxDisk::open(const std::string& path, OpenMode mode) {
  const int flags = O_RDWR | O_CLOEXEC | (mode != OpenMode::existing ? O_CREAT : 0) |
                    (mode == OpenMode::emptied ? O_TRUNC : 0);
  Descriptor descriptor(::open(path.c_str(), flags, 0644));
  if (!descriptor.valid()) return errno_failure("open", path);
  return std::make_shared<LinuxFile>(std::move(descriptor), path);
}

Result<std::vector<DirectoryEntry>> LinuxDisk::list(const std::string& directory) {
  std::vector<DirectoryEntry> entries;
  std::error_code code;
  for (std::filesystem::directory_iterator it(directory, code), end; !code && it != end;
       it.increment(code)) {
    std::error_code vanished;
    entries.push_back({it->path().filename(), it->is_directory(vanished)});
  }
  TRY(check(code, "list", directory));
  std::ranges::sort(entries, {}, &DirectoryEntry::name);
  return entries;
}

Result<> LinuxDisk::make_directory(const std::string& path) {
  std::error_code code;
  std::filesystem::create_directories(path, code);
  return check(code, "create", path);
}

Result<> LinuxDisk::rename(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) return errno_failure("rename", from);
  return {};
}

Result<> LinuxDisk::remove(const std::string& path) {
  std::error_code code;
  std::filesystem::remove_all(path, code);
  return check(code, "remove", path);
}

Result<> LinuxDisk::sync_directory(const std::string& path) {
  const Descriptor directory = TRY(open_directory(path));
  if (::fsync(directory.get()) != 0) return errno_failure("sync", path);
  return {};
}

Result<DiskSpace> LinuxDisk::space(const std::string& path) {
  struct statvfs status{};
  if (::statvfs(path.c_str(), &status) != 0) return errno_failure("examine", path);
  // A file system without a limit reports no blocks at all.
  if (status.f_blocks == 0) return DiskSpace{INT64_MAX, INT64_MAX};
  return DiskSpace{status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize};
}

Result<std::unique_ptr<DirectoryLock>> LinuxDisk::lock(const std::string& directory) {
  Descriptor descriptor = TRY(open_directory(directory));
  if (::flock(descriptor.get(), LOCK_EX | LOCK_NB) != 0) return errno_failure("lock", directory);
  return std::make_unique<FlockedDirectory>(std::move(descriptor));
}

}  // namespace paceline
