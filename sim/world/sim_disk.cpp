#include "sim/world/sim_disk.h"

#include "base/ranges.h"
#include "sim/world/sim_file.h"

namespace paceline::sim {
namespace {

constexpr std::size_t longest_name = 255;
constexpr std::uint64_t directory_block = 4096;

// Takes the first name off a path. Empty when none is left.
std::string_view next_name(std::string_view& path) {
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(path.size(), name.size() + 1));
    if (!name.empty() && name != ".") return name;
  }
  return {};
}

std::shared_ptr<Inode> child_of(const Inode& directory, std::string_view name) {
  const auto* child = find_in(directory.entries, name);
  return child != nullptr ? *child : nullptr;
}

struct SimLock final : DirectoryLock {
  Lifetime lifetime;
};

}  // namespace

std::unexpected<Error> SimDisk::refusal(std::errc code, std::string_view action,
                                        std::string_view path) {
  return system_failure(code, fmt::format("cannot {} {}", action, path));
}

Volume& SimDisk::volume_of(std::string_view path) {
  for (auto& [directory, volume] : mounts_) {
    if (path.starts_with(directory) &&
        (path.size() == directory.size() || path[directory.size()] == '/')) {
      return volume;
    }
  }
  return root_volume_;
}

Result<> SimDisk::touch(Volume& volume, Access access, std::string_view action,
                        std::string_view path) {
  if (volume.stalls(access)) stall_met_ = &volume;
  if (!volume.fails(access)) return {};
  ++volume.tally.failures;
  return refusal(std::errc::io_error, action, path);
}

// Only now and then does a new name need a new block.
Result<> SimDisk::admit_name(std::string_view action, const std::string& path) {
  Volume& volume = volume_of(path);
  TRY(touch(volume, Access::write, action, path));
  if (volume.space().available >= directory_block || random_.one_in(2)) return {};
  ++volume.tally.shortages;
  return refusal(std::errc::no_space_on_device, action, path);
}

const Inode* SimDisk::inspect(std::string_view path, Layer layer) const {
  const Inode* inode = tree_.root().get();
  for (auto name = next_name(path); !name.empty(); name = next_name(path)) {
    const auto* child = find_in(inode->entries_in(layer), name);
    if (child == nullptr) return nullptr;
    inode = child->get();
  }
  return inode;
}

Result<SimDisk::Place> SimDisk::locate(const std::string& path, std::string_view action) const {
  Place place{.inode = tree_.root()};
  std::string_view rest = path;
  for (auto name = next_name(rest); !name.empty(); name = next_name(rest)) {
    if (!place.inode) return refusal(std::errc::no_such_file_or_directory, action, path);
    if (!place.inode->is_directory) return refusal(std::errc::not_a_directory, action, path);
    if (name.size() > longest_name) return refusal(std::errc::filename_too_long, action, path);
    place.directory = std::move(place.inode);
    place.inode = child_of(*place.directory, name);
    place.name = name;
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
  Volume& volume = volume_of(path);
  TRY(touch(volume, Access::read, "open", path));
  Place place = TRY(locate(path, "open"));
  if (!place.inode) {
    if (mode == OpenMode::existing) {
      return refusal(std::errc::no_such_file_or_directory, "open", path);
    }
    TRY(admit_name("open", path));
    place.inode = std::make_shared<Inode>();
    change({{place.directory, place.name, place.inode}});
  } else if (place.inode->is_directory) {
    return refusal(std::errc::is_a_directory, "open", path);
  } else if (mode == OpenMode::emptied) {
    TRY(SimFile(*this, volume, place.inode, path).truncate(0));
  }
  return std::make_shared<SimFile>(*this, volume, place.inode, path);
}

Result<std::vector<DirectoryEntry>> SimDisk::list(const std::string& directory) {
  TRY(touch(volume_of(directory), Access::read, "list", directory));
  const auto inode = TRY(directory_at(directory, "list"));
  std::vector<DirectoryEntry> entries;
  entries.reserve(inode->entries.size());
  for (const auto& [name, child] : inode->entries) entries.push_back({name, child->is_directory});
  return entries;
}

Result<> SimDisk::make_directory(const std::string& path) {
  TRY(touch(volume_of(path), Access::read, "create", path));
  std::shared_ptr<Inode> directory = tree_.root();
  std::string_view rest = path;
  for (auto name = next_name(rest); !name.empty(); name = next_name(rest)) {
    if (name.size() > longest_name) return refusal(std::errc::filename_too_long, "create", path);
    if (!child_of(*directory, name)) {
      TRY(admit_name("create", path));
      change({{directory, std::string{name}, std::make_shared<Inode>(true)}});
    }
    directory = child_of(*directory, name);
    if (!directory->is_directory) return refusal(std::errc::not_a_directory, "create", path);
  }
  return {};
}

Result<> SimDisk::rename(const std::string& from, const std::string& to) {
  Volume& volume = volume_of(from);
  if (&volume != &volume_of(to)) return refusal(std::errc::cross_device_link, "rename", from);
  TRY(touch(volume, Access::write, "rename", from));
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
  if (target.inode) {
    volume.give_back(target.inode->contents.allocated());
  } else {
    TRY(admit_name("rename", from));
  }
  change({{source.directory, source.name, nullptr}, {target.directory, target.name, source.inode}});
  return {};
}

Result<> SimDisk::remove(const std::string& path) {
  Volume& volume = volume_of(path);
  TRY(touch(volume, exists(path) ? Access::write : Access::read, "remove", path));
  if (exists(path)) remove(TRY(locate(path, "remove")), volume);
  return {};
}

// One entry at a time, so a crash can leave any part of a directory behind.
void SimDisk::remove(const Place& place, Volume& volume) {
  for (const auto& [name, child] : Inode::Entries{place.inode->entries}) {
    remove({place.inode, name, child}, volume);
  }
  volume.give_back(place.inode->contents.allocated());
  if (place.directory) change({{place.directory, place.name, nullptr}});
}

Result<> SimDisk::sync_directory(const std::string& path) {
  TRY(touch(volume_of(path), Access::read, "open", path));
  const auto directory = TRY(directory_at(path, "open"));
  before_change();
  if (sync_error_) return refusal(*sync_error_, "sync", path);
  TRY(touch(volume_of(path), Access::sync, "sync", path));
  tree_.sync(*directory);
  return {};
}

Result<DiskSpace> SimDisk::space(const std::string& path) {
  TRY(touch(volume_of(path), Access::read, "examine", path));
  if (!exists(path)) return refusal(std::errc::no_such_file_or_directory, "examine", path);
  return volume_of(path).space();
}

Result<std::unique_ptr<DirectoryLock>> SimDisk::lock(const std::string& directory) {
  TRY(touch(volume_of(directory), Access::read, "open", directory));
  const auto inode = TRY(directory_at(directory, "open"));
  if (!inode->lock_holder.expired()) {
    return refusal(std::errc::resource_unavailable_try_again, "lock", directory);
  }
  auto lock = std::make_unique<SimLock>();
  inode->lock_holder = lock->lifetime.watch();
  return lock;
}

std::string SimDisk::read_file(const std::string& path) const {
  const Inode* inode = inspect(path);
  INVARIANT(inode != nullptr && !inode->is_directory, "there is no file {}", path);
  return std::string{inode->contents.cached()};
}

FileContents& SimDisk::contents_of(const std::string& path) {
  const auto place = locate(path, "open");
  INVARIANT(place && place->inode && !place->inode->is_directory, "there is no file {}", path);
  return place->inode->contents;
}

void SimDisk::write_file(const std::string& path, std::string_view contents) {
  std::shared_ptr<Inode> inode = tree_.root();
  std::string_view rest = path;
  for (auto name = next_name(rest); !name.empty(); name = next_name(rest)) {
    if (!child_of(*inode, name)) {
      tree_.apply({{inode, std::string{name}, std::make_shared<Inode>(!rest.empty())}});
      tree_.sync(*inode);
    }
    inode = child_of(*inode, name);
  }
  inode->contents.resize(0);
  inode->contents.write(0, contents);
  inode->contents.sync();
}

void SimDisk::erase(const std::string& path) {
  if (const auto place = locate(path, "remove"); place && place->directory) {
    tree_.erase(*place->directory, place->name);
  }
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
