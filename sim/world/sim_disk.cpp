#include "sim/world/sim_disk.h"

#include "base/ranges.h"
#include "base/text.h"

namespace paceline::sim {
namespace {

constexpr std::size_t longest_name = 255;

std::vector<std::string> names_in(std::string_view path) {
  std::vector<std::string> names = split_list(path, '/');
  std::erase(names, ".");
  return names;
}

std::shared_ptr<Inode> child_of(const Inode& directory, const std::string& name) {
  const auto* child = find_in(directory.entries, name);
  return child != nullptr ? *child : nullptr;
}

std::unexpected<Error> refusal(std::errc code, std::string_view action, std::string_view path) {
  return system_failure(code, fmt::format("cannot {} {}", action, path));
}

struct SimLock final : DirectoryLock {
  Lifetime lifetime;
};

}  // namespace

class SimDisk::SimFile final : public File {
 public:
  SimFile(SimDisk& disk, std::shared_ptr<Inode> inode, std::string path)
      : disk_(disk), inode_(std::move(inode)), path_(std::move(path)) {}

  Result<> read(std::uint64_t position, MutableByteView target) const override {
    const std::string_view bytes = inode_->contents.cached();
    if (target.empty()) return {};
    if (position > bytes.size() || target.size() > bytes.size() - position) {
      return failure("cannot read {}: it ends at byte {}", path_, bytes.size());
    }
    std::memcpy(target.data(), bytes.data() + position, target.size());
    return {};
  }

  Result<std::uint64_t> size() const override { return inode_->contents.cached().size(); }

  Result<> write(std::uint64_t position, std::span<const ByteView> buffers) override {
    for (const ByteView buffer : buffers) {
      if (buffer.empty()) continue;
      // In two steps, since a full disk or a signal can end a write part of the way through.
      const std::size_t first_part = disk_.random_.below(buffer.size());
      inode_->contents.write(position, as_text(buffer.first(first_part)));
      disk_.before_change();
      if (disk_.write_error_) return refusal(*disk_.write_error_, "write", path_);
      inode_->contents.write(position + first_part, as_text(buffer.subspan(first_part)));
      position += buffer.size();
    }
    return {};
  }

  Result<> truncate(std::uint64_t size) override {
    disk_.before_change();
    inode_->contents.resize(size);
    return {};
  }

  Result<> sync() override {
    disk_.before_change();
    if (disk_.sync_error_) return refusal(*disk_.sync_error_, "sync", path_);
    inode_->contents.sync();
    return {};
  }

  void reserve(std::uint64_t /*position*/, std::uint64_t /*length*/) override {}
  void forget_cache(std::uint64_t /*position*/, std::uint64_t /*length*/) override {}

 private:
  SimDisk& disk_;
  std::shared_ptr<Inode> inode_;
  std::string path_;
};

std::shared_ptr<Inode> SimDisk::find(std::string_view path) const {
  std::shared_ptr<Inode> inode = tree_.root();
  for (const std::string& name : names_in(path)) {
    if (inode) inode = child_of(*inode, name);
  }
  return inode;
}

Result<SimDisk::Place> SimDisk::locate(const std::string& path, std::string_view action) const {
  Place place{.inode = tree_.root()};
  for (std::string& name : names_in(path)) {
    if (!place.inode) return refusal(std::errc::no_such_file_or_directory, action, path);
    if (!place.inode->is_directory) return refusal(std::errc::not_a_directory, action, path);
    if (name.size() > longest_name) return refusal(std::errc::filename_too_long, action, path);
    place.directory = place.inode;
    place.inode = child_of(*place.directory, name);
    place.name = std::move(name);
  }
  return place;
}

Result<std::shared_ptr<Inode>> SimDisk::directory_at(const std::string& path,
                                                     std::string_view action) const {
  auto inode = TRY(locate(path, action)).inode;
  if (!inode) return refusal(std::errc::no_such_file_or_directory, action, path);
  if (!inode->is_directory) return refusal(std::errc::not_a_directory, action, path);
  return inode;
}

Result<std::shared_ptr<File>> SimDisk::open(const std::string& path, OpenMode mode) {
  Place place = TRY(locate(path, "open"));
  if (!place.inode) {
    if (mode == OpenMode::existing) {
      return refusal(std::errc::no_such_file_or_directory, "open", path);
    }
    place.inode = std::make_shared<Inode>();
    change({{place.directory, place.name, place.inode}});
  } else if (place.inode->is_directory) {
    return refusal(std::errc::is_a_directory, "open", path);
  } else if (mode == OpenMode::emptied) {
    before_change();
    place.inode->contents.resize(0);
  }
  return std::make_shared<SimFile>(*this, place.inode, path);
}

Result<std::vector<DirectoryEntry>> SimDisk::list(const std::string& directory) {
  const auto inode = TRY(directory_at(directory, "list"));
  std::vector<DirectoryEntry> entries;
  for (const auto& [name, child] : inode->entries) entries.push_back({name, child->is_directory});
  return entries;
}

Result<> SimDisk::make_directory(const std::string& path) {
  std::shared_ptr<Inode> directory = tree_.root();
  for (const std::string& name : names_in(path)) {
    if (name.size() > longest_name) return refusal(std::errc::filename_too_long, "create", path);
    if (!child_of(*directory, name)) change({{directory, name, std::make_shared<Inode>(true)}});
    directory = child_of(*directory, name);
    if (!directory->is_directory) return refusal(std::errc::not_a_directory, "create", path);
  }
  return {};
}

Result<> SimDisk::rename(const std::string& from, const std::string& to) {
  const Place source = TRY(locate(from, "rename"));
  const Place target = TRY(locate(to, "rename"));
  if (!source.inode) return refusal(std::errc::no_such_file_or_directory, "rename", from);
  if (source.inode == target.inode) return {};
  if (!source.directory || !target.directory || to.starts_with(from + '/')) {
    return refusal(std::errc::invalid_argument, "rename", from);
  }
  if (target.inode && target.inode->is_directory != source.inode->is_directory) {
    return refusal(
        source.inode->is_directory ? std::errc::not_a_directory : std::errc::is_a_directory,
        "rename", from);
  }
  if (target.inode && !target.inode->entries.empty()) {
    return refusal(std::errc::directory_not_empty, "rename", from);
  }
  change({{source.directory, source.name, nullptr}, {target.directory, target.name, source.inode}});
  return {};
}

Result<> SimDisk::remove(const std::string& path) {
  if (exists(path)) remove(TRY(locate(path, "remove")));
  return {};
}

// One entry at a time, so a crash can leave any part of a directory behind.
void SimDisk::remove(const Place& place) {
  for (const auto& [name, child] : Inode::Entries{place.inode->entries}) {
    remove({place.inode, name, child});
  }
  if (place.directory) change({{place.directory, place.name, nullptr}});
}

Result<> SimDisk::sync_directory(const std::string& path) {
  const auto directory = TRY(directory_at(path, "open"));
  before_change();
  if (sync_error_) return refusal(*sync_error_, "sync", path);
  tree_.sync(*directory);
  return {};
}

Result<DiskSpace> SimDisk::space(const std::string& path) {
  if (!exists(path)) return refusal(std::errc::no_such_file_or_directory, "examine", path);
  return DiskSpace{1024 * mib, 1024 * mib};
}

Result<std::unique_ptr<DirectoryLock>> SimDisk::lock(const std::string& directory) {
  const auto inode = TRY(directory_at(directory, "open"));
  if (!inode->lock_holder.expired()) {
    return refusal(std::errc::resource_unavailable_try_again, "lock", directory);
  }
  auto lock = std::make_unique<SimLock>();
  inode->lock_holder = lock->lifetime.watch();
  return lock;
}

std::string SimDisk::read_file(const std::string& path) const {
  const auto inode = find(path);
  INVARIANT(inode && !inode->is_directory, "there is no file {}", path);
  return std::string{inode->contents.cached()};
}

void SimDisk::write_file(const std::string& path, std::string_view contents) {
  const std::vector<std::string> names = names_in(path);
  std::shared_ptr<Inode> inode = tree_.root();
  for (const std::string& name : names) {
    if (!child_of(*inode, name)) {
      tree_.apply({{inode, name, std::make_shared<Inode>(&name != &names.back())}});
      tree_.sync(*inode);
    }
    inode = child_of(*inode, name);
  }
  inode->contents.resize(0);
  inode->contents.write(0, contents);
  inode->contents.sync();
}

void SimDisk::change(FileTree::Change change) {
  before_change();
  tree_.apply(std::move(change));
}

void SimDisk::set_crash_point(std::uint64_t changes, Task on_reached) {
  changes_until_crash_ = changes;
  on_crash_point_ = std::move(on_reached);
}

void SimDisk::before_change() {
  if (!on_crash_point_ || changes_until_crash_-- > 0) return;
  at_crash_point_ = tree_.clone();
  std::exchange(on_crash_point_, nullptr)();
}

void SimDisk::rewind() {
  on_crash_point_ = nullptr;
  if (at_crash_point_) tree_ = *std::exchange(at_crash_point_, std::nullopt);
}

}  // namespace paceline::sim
