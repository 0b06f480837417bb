#include "storage/file_cache.h"

namespace paceline {

void FileCache::make_room() {
  for (std::size_t tries = open_.size(); open_.size() >= capacity_ && tries > 0; --tries) {
    if (Slot& oldest = *open_.back(); oldest.if_open().use_count() == 1) {
      oldest.close();
    } else {
      open_.splice(open_.begin(), open_, std::prev(open_.end()));
    }
  }
}

Result<std::shared_ptr<File>> FileCache::Slot::get(OpenMode mode) {
  if (file_) {
    cache_.open_.splice(cache_.open_.begin(), cache_.open_, place_);
  } else {
    cache_.make_room();
    file_ = TRY(cache_.disk_.open(path_, mode));
    place_ = cache_.open_.insert(cache_.open_.begin(), this);
  }
  return file_;
}

void FileCache::Slot::close() {
  if (std::exchange(file_, nullptr)) cache_.open_.erase(place_);
}

}  // namespace paceline
