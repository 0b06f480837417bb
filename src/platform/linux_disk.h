#pragma once

#include "io/disk.h"
#include "platform/descriptor.h"

namespace paceline {

class LinuxFile final : public File {
 public:
  LinuxFile(Descriptor descriptor, std::string path)
      : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

  int descriptor() const { return descriptor_.get(); }

  Result<> read(std::uint64_t position, MutableByteView target) const override;
  Result<std::uint64_t> size() const override;
  Result<> write(std::uint64_t position, std::span<const ByteView> buffers) override;
  Result<> truncate(std::uint64_t size) override;
  Result<> sync() override;
  void reserve(std::uint64_t position, std::uint64_t length) override;
  void forget_cache(std::uint64_t position, std::uint64_t length) override;

 private:
  Descriptor descriptor_;
  std::string path_;
};

class LinuxDisk final : public Disk {
 public:
  Result<std::shared_ptr<File>> open(const std::string& path, OpenMode mode) override;
  Result<std::vector<DirectoryEntry>> list(const std::string& directory) override;
  Result<> make_directory(const std::string& path) override;
  Result<> rename(const std::string& from, const std::string& to) override;
  Result<> remove(const std::string& path) override;
  Result<> sync_directory(const std::string& path) override;
  Result<DiskSpace> space(const std::string& path) override;
  Result<std::unique_ptr<DirectoryLock>> lock(const std::string& directory) override;
};

}  // namespace paceline
