#pragma once

#include "sim/world/sim_disk.h"

namespace paceline::sim {

class SimFile final : public File {
 public:
  SimFile(SimDisk& disk, Volume& volume, std::shared_ptr<Inode> inode, std::string path)
      : disk_(disk), volume_(volume), inode_(std::move(inode)), path_(std::move(path)) {}

  Result<> read(std::uint64_t position, MutableByteView target) const override;
  Result<std::uint64_t> size() const override;
  Result<> write(std::uint64_t position, std::span<const ByteView> buffers) override;
  Result<> truncate(std::uint64_t size) override;
  Result<> sync() override;
  void reserve(std::uint64_t position, std::uint64_t length) override;
  void forget_cache(std::uint64_t position, std::uint64_t length) override;

 private:
  // Takes room for the file to reach `end`, and says how far it can reach.
  std::uint64_t allocate_up_to(std::uint64_t end);
  Result<> store(std::uint64_t position, ByteView bytes);

  SimDisk& disk_;
  Volume& volume_;
  std::shared_ptr<Inode> inode_;
  std::string path_;
};

}  // namespace paceline::sim
