#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/random.h"

namespace paceline::sim {

// What a power cut does to whatever was not synced.
enum class Loss : std::uint8_t {
  seeded,      // Each file and each directory entry has its own luck.
  everything,  // For a test that wants the worst case.
};

// A file's bytes, both in the page cache and on the platter.
class FileContents {
 public:
  std::string_view cached() const { return cached_; }

  void write(std::size_t position, std::string_view bytes);
  void resize(std::size_t size);
  void sync();
  void cut_power(Loss loss, Random& random);

 private:
  void touch(std::size_t position);
  void tear(Random& random);

  std::string cached_;
  std::string durable_;
  std::optional<std::size_t> dirty_from_;  // Both copies reach this far, and agree up to it.
};

}  // namespace paceline::sim
