#pragma once

#include "base/callback.h"
#include "io/disk.h"
#include "sim/world/file_tree.h"
#include "sim/world/volume.h"

namespace paceline::sim {

// A host's file systems, in memory, promising no more than POSIX does. A relative path starts at
// the root. It must outlive the files opened on it.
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

  // Puts a directory such as "/data0", and all below it, on a volume of its own.
  Volume& mount(const std::string& directory) { return mounts_[directory]; }
  Volume& volume_of(std::string_view path);

  // Direct access for tests, which no injected fault gets in the way of.
  const Inode* inspect(std::string_view path, Layer layer = Layer::cache) const;
  bool exists(const std::string& path) const { return inspect(path) != nullptr; }
  std::string read_file(const std::string& path) const;  // It must exist.
  FileContents& contents_of(const std::string& path);    // It must exist.
  // In place and durably, with any directories that it needs.
  void write_file(const std::string& path, std::string_view contents);
  // A file or a directory, durably.
  void erase(const std::string& path);

  // On every volume, until they are called again with nothing. A write that fails may still write
  // a part, and a sync that fails marks its pages clean.
  void fail_writes(std::optional<std::errc> error) { write_error_ = error; }
  void fail_syncs(std::optional<std::errc> error) { sync_error_ = error; }

  void cut_power(Loss loss = Loss::seeded) { tree_.cut_power(loss, random_); }
  void wipe() { tree_ = {}; }

  // A task cannot be stopped half-way, so a crash between two of its disk operations is staged:
  // `on_reached` is called just before the operation that follows `changes` more of them, and the
  // task runs on. Once the process is gone, `rewind` puts the disk back as it was at that point.
  void set_crash_point(std::uint64_t changes, Task on_reached);
  void rewind();

  // For the same reason a task that meets a stall runs on, and its thread is held up afterwards.
  // This is the stalled volume that has been touched since the last call, if any.
  Volume* take_stall() { return std::exchange(stall_met_, nullptr); }

 private:
  friend class SimFile;

  struct Place {
    std::shared_ptr<Inode> directory;
    std::string name;
    std::shared_ptr<Inode> inode;  // Null if the name is free.
  };

  static std::unexpected<Error> refusal(std::errc code, std::string_view action,
                                        std::string_view path);
  Result<> touch(Volume& volume, Access access, std::string_view action, std::string_view path);
  Result<> admit_name(std::string_view action, const std::string& path);
  Result<Place> locate(const std::string& path, std::string_view action) const;
  Result<std::shared_ptr<Inode>> directory_at(const std::string& path,
                                              std::string_view action) const;
  void remove(const Place& place, Volume& volume);
  void change(FileTree::Change change);
  void before_change();

  Random random_;
  FileTree tree_;
  Volume root_volume_;
  std::map<std::string, Volume> mounts_;
  Volume* stall_met_ = nullptr;
  std::optional<std::errc> write_error_;
  std::optional<std::errc> sync_error_;

  std::uint64_t changes_until_crash_ = 0;
  Task on_crash_point_;
  std::optional<FileTree> at_crash_point_;
};

}  // namespace paceline::sim
