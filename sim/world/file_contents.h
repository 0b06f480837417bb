#pragma once

#include <string>

#include "base/bytes.h"
#include "base/random.h"
#include "sim/world/byte_ranges.h"

namespace paceline::sim {

inline constexpr std::size_t sector_size = 512;

// What a power cut does to whatever was not synced.
enum class Loss : std::uint8_t {
  seeded,      // Each file and each directory entry has its own luck.
  everything,  // For a test that wants the worst case.
};

enum class Layer : std::uint8_t {
  cache,    // What a process would read now.
  platter,  // What is sure to outlast a power cut.
};

// A file's bytes, both in the page cache and on the platter.
class FileContents {
 public:
  std::string_view cached() const { return cached_; }
  std::string_view in(Layer layer) const { return layer == Layer::cache ? cached_ : durable_; }

  // How many bytes at the front are the same in both.
  std::size_t synced_size() const;
  // Whether the cache shows bytes that no sync will ever write.
  bool hides_loss() const { return !abandoned_.empty(); }
  std::size_t allocated() const { return std::max(cached_.size(), reserved_); }

  void write(std::size_t position, std::string_view bytes);
  void resize(std::size_t size);
  void reserve(std::size_t end) { reserved_ = std::max(reserved_, end); }
  void sync();

  // As on Linux: the pages count as clean, though few of them or none were written.
  void fail_sync(Random& random);
  void forget_cache(ByteRanges::Range range);
  void cut_power(Loss loss, Random& random);

  // Rot. It shows at once, as it would once the pages had left the cache.
  void flip_bit(std::size_t position, unsigned bit);
  void zero(ByteRanges::Range range);
  void lose_from(std::size_t position);

 private:
  bool is_synced() const;
  void sync_size();
  void tear(Random& random);

  std::string cached_;
  std::string durable_;
  std::size_t reserved_ = 0;

  // The least size since the last sync. Below it the copies differ only in these two sets.
  std::size_t kept_ = 0;
  ByteRanges dirty_;
  ByteRanges abandoned_;
};

}  // namespace paceline::sim
