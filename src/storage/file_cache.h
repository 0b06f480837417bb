#pragma once

#include <list>

#include "io/disk.h"

namespace paceline {

// Keeps a shard's most recently used segments open, so that partitions can outnumber descriptors.
class FileCache {
 public:
  class Slot;

  FileCache(Disk& disk, std::size_t capacity) : disk_(disk), capacity_(capacity) {}

  Disk& disk() const { return disk_; }

  // A file that has been lent to a socket cannot be closed. While this is true, lend no more.
  bool overdrawn() const { return open_.size() > capacity_; }

 private:
  void make_room();

  Disk& disk_;
  std::size_t capacity_;
  std::list<Slot*> open_;  // Most recently used first.
};

// One file's place in the cache.
class FileCache::Slot {
 public:
  Slot(FileCache& cache, std::string path) : cache_(cache), path_(std::move(path)) {}
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot() { close(); }

  const std::string& path() const { return path_; }
  const std::shared_ptr<File>& if_open() const { return file_; }
  FileCache& cache() const { return cache_; }

  Result<std::shared_ptr<File>> get(OpenMode mode = OpenMode::existing);
  void close();
  void set_path(std::string path) {
    close();
    path_ = std::move(path);
  }

 private:
  FileCache& cache_;
  std::string path_;
  std::shared_ptr<File> file_;
  std::list<Slot*>::iterator place_;
};

}  // namespace paceline
