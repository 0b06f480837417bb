#include "sim/world/file_contents.h"

namespace paceline::sim {
namespace {

using Range = ByteRanges::Range;

void copy_range(const std::string& from, std::string& to, Range range) {
  std::memcpy(to.data() + range.begin, from.data() + range.begin, range.end - range.begin);
}

template <typename Visit>
void for_each_sector(const ByteRanges& ranges, Visit visit) {
  for (const Range& range : ranges) {
    for (std::size_t start = range.begin; start < range.end;) {
      const std::size_t end = std::min(range.end, ((start / sector_size) + 1) * sector_size);
      visit(Range{start, end});
      start = end;
    }
  }
}

}  // namespace

bool FileContents::is_synced() const {
  return dirty_.empty() && kept_ == durable_.size() && kept_ == cached_.size();
}

std::size_t FileContents::synced_size() const {
  std::size_t size = kept_;
  if (!dirty_.empty()) size = std::min(size, dirty_.begin()->begin);
  if (!abandoned_.empty()) size = std::min(size, abandoned_.begin()->begin);
  return size;
}

void FileContents::write(std::size_t position, std::string_view bytes) {
  if (bytes.empty()) return;
  const Range range{position, position + bytes.size()};
  dirty_.add(range);
  if (hides_loss()) abandoned_.remove(range);
  if (cached_.size() < position) cached_.resize(position);
  cached_.replace(position, bytes.size(), bytes);
}

void FileContents::resize(std::size_t size) {
  kept_ = std::min(kept_, size);
  reserved_ = 0;
  dirty_.remove({size, SIZE_MAX});
  abandoned_.remove({size, SIZE_MAX});
  cached_.resize(size);
}

void FileContents::sync_size() {
  durable_.resize(kept_);
  durable_.resize(cached_.size());
  kept_ = cached_.size();
}

void FileContents::sync() {
  sync_size();
  for (const Range& range : dirty_) copy_range(cached_, durable_, range);
  dirty_.clear();
}

void FileContents::fail_sync(Random& random) {
  sync_size();
  const bool writes_some = random.one_in(4);
  bool has_lost_one = false;
  for_each_sector(dirty_, [&](Range sector) {
    if (std::exchange(has_lost_one, true) && writes_some && random.one_in(2)) {
      copy_range(cached_, durable_, sector);
    } else {
      abandoned_.add(sector);
    }
  });
  dirty_.clear();
}

void FileContents::forget_cache(Range range) {
  if (!hides_loss()) return;
  for (const Range& lost : abandoned_) {
    const Range both{std::max(lost.begin, range.begin), std::min(lost.end, range.end)};
    if (both.begin < both.end) copy_range(durable_, cached_, both);
  }
  abandoned_.remove(range);
}

void FileContents::cut_power(Loss loss, Random& random) {
  forget_cache({0, SIZE_MAX});
  if (is_synced()) return;
  if (loss == Loss::everything || random.one_in(4)) {
    cached_ = durable_;
  } else if (random.one_in(2)) {
    cached_.resize(random.between(kept_, cached_.size()));
  } else if (random.one_in(2)) {
    tear(random);
  }
  durable_ = cached_;
  kept_ = cached_.size();
  dirty_.clear();
}

// The size and each sector reach the platter on their own. A sector that did not make it shows
// what was there before, or zeros.
void FileContents::tear(Random& random) {
  std::string torn = durable_;
  torn.resize(random.one_in(2) ? cached_.size() : std::max(cached_.size(), durable_.size()));
  for_each_sector(dirty_, [&](Range sector) {
    if (!random.one_in(4)) copy_range(cached_, torn, sector);
  });
  cached_ = std::move(torn);
}

void FileContents::flip_bit(std::size_t position, unsigned bit) {
  for (std::string* copy : {&cached_, &durable_}) {
    if (position >= copy->size()) continue;
    char& byte = (*copy)[position];
    byte = static_cast<char>(static_cast<unsigned char>(byte) ^ (1U << bit));
  }
}

void FileContents::zero(Range range) {
  for (std::string* copy : {&cached_, &durable_}) {
    for (std::size_t at = range.begin; at < std::min(range.end, copy->size()); ++at) {
      (*copy)[at] = '\0';
    }
  }
}

void FileContents::lose_from(std::size_t position) {
  resize(std::min(position, cached_.size()));
  durable_.resize(std::min(position, durable_.size()));
}

}  // namespace paceline::sim
