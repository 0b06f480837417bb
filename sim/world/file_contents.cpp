#include "sim/world/file_contents.h"

namespace paceline::sim {
namespace {

constexpr std::size_t sector_size = 512;

}  // namespace

void FileContents::touch(std::size_t position) {
  dirty_from_ = std::min({position, cached_.size(), dirty_from_.value_or(position)});
}

void FileContents::write(std::size_t position, std::string_view bytes) {
  if (bytes.empty()) return;
  touch(position);
  if (cached_.size() < position) cached_.resize(position);
  cached_.replace(position, bytes.size(), bytes);
}

void FileContents::resize(std::size_t size) {
  touch(size);
  cached_.resize(size);
}

void FileContents::sync() {
  if (!dirty_from_) return;
  durable_.resize(*dirty_from_);
  durable_.append(cached_, *dirty_from_);
  dirty_from_.reset();
}

void FileContents::cut_power(Loss loss, Random& random) {
  if (!dirty_from_) return;
  if (loss == Loss::everything || random.one_in(4)) {
    cached_ = durable_;
  } else if (random.one_in(2)) {
    cached_.resize(random.between(*dirty_from_, cached_.size()));
  } else if (random.one_in(2)) {
    tear(random);
  }
  sync();
}

// The size and each sector reach the platter on their own. A sector that did not make it shows
// what was there before, or zeros.
void FileContents::tear(Random& random) {
  const std::size_t size =
      random.one_in(2) ? cached_.size() : std::max(cached_.size(), durable_.size());
  std::string torn = durable_;
  torn.resize(size);
  for (std::size_t start = *dirty_from_; start < cached_.size();) {
    const std::size_t end = std::min(cached_.size(), ((start / sector_size) + 1) * sector_size);
    if (!random.one_in(4)) torn.replace(start, end - start, cached_, start, end - start);
    start = end;
  }
  cached_ = std::move(torn);
}

}  // namespace paceline::sim
