#pragma once

#include "base/callback.h"
#include "io/disk.h"
#include "sim/world/file_tree.h"

namespace paceline::sim {

// A file system in memory that promises no more than POSIX does. A relative path starts at the
// root. It must outlive the files opened on it.
class SimDisk final : public Disk {
 public:
  explicit SimDisk(std::uint64_t seed = 1) : random_(seed) {}

  Result<std::shared_ptr<File>> open(const std::string& path, OpenMode mode) override;
  Result<std::vector<DirectoryEntry>> list(const std::string& directory) override;
  Result<> make_directory(const std::string& path) override;
  Result<> rename(const std::string& from, const std::string& to) override;
  Result<> remove(const std::string& path) override;
  Result<> sync_directory(const std::string& path) override;
  Result<DiskSpace> space(const std::string& path) override;
  Result<std::unique_ptr<DirectoryLock>> lock(const std::string& directory) override;

  // Direct access for tests, which no injected fault gets in the way of.
  bool exists(const std::string& path) const { return find(path) != nullptr; }
  std::string read_file(const std::string& path) const;  // It must exist.
  // In place and durably, with any directories that it needs.
  void write_file(const std::string& path, std::string_view contents);

  // Until they are called again with nothing. A write that fails may still write a part.
  void fail_writes(std::optional<std::errc> error) { write_error_ = error; }
  void fail_syncs(std::optional<std::errc> error) { sync_error_ = error; }

  void cut_power(Loss loss = Loss::seeded) { tree_.cut_power(loss, random_); }
  void wipe() { tree_ = {}; }

  // A task cannot be stopped half-way, so a crash between two of its disk operations is staged:
  // `on_reached` is called just before the operation that follows `changes` more of them, and the
  // task runs on. Once the process is gone, `rewind` puts the disk back as it was at that point.
  void set_crash_point(std::uint64_t changes, Task on_reached);
  void rewind();

 private:
  class SimFile;

  struct Place {
    std::shared_ptr<Inode> directory;
    std::string name;
    std::shared_ptr<Inode> inode;  // Null if the name is free.
  };

  std::shared_ptr<Inode> find(std::string_view path) const;
  Result<Place> locate(const std::string& path, std::string_view action) const;
  Result<std::shared_ptr<Inode>> directory_at(const std::string& path,
                                              std::string_view action) const;
  void remove(const Place& place);
  void change(FileTree::Change change);
  void before_change();

  Random random_;
  FileTree tree_;
  std::optional<std::errc> write_error_;
  std::optional<std::errc> sync_error_;

  std::uint64_t changes_until_crash_ = 0;
  Task on_crash_point_;
  std::optional<FileTree> at_crash_point_;
};

}  // namespace paceline::sim
