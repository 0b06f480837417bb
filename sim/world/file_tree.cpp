#include "sim/world/file_tree.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

namespace paceline::sim {
namespace {

void edit_entries(Inode::Entries& entries, const FileTree::Edit& edit) {
  if (edit.target) {
    entries[edit.name] = edit.target;
  } else {
    entries.erase(edit.name);
  }
}

void make_durable(const FileTree::Change& change) {
  for (const FileTree::Edit& edit : change) edit_entries(edit.directory->durable_entries, edit);
}

// Changes to one name reach the platter in order. Any others may pass each other.
class NameSet {
 public:
  void add(const FileTree::Change& change) {
    for (const FileTree::Edit& edit : change) names_.emplace(edit.directory.get(), edit.name);
  }
  bool overlaps(const FileTree::Change& change) const {
    return std::ranges::any_of(change, [&](const FileTree::Edit& edit) {
      return names_.contains({edit.directory.get(), edit.name});
    });
  }

 private:
  std::set<std::pair<const Inode*, std::string>> names_;
};

void reboot(Inode& inode, Loss loss, Random& random) {
  inode.lock_holder.reset();
  inode.contents.cut_power(loss, random);
  inode.entries = inode.durable_entries;
  for (const auto& [name, child] : inode.entries) reboot(*child, loss, random);
}

class Cloner {
 public:
  std::shared_ptr<Inode> copy_of(const std::shared_ptr<Inode>& original) {
    if (!original) return nullptr;
    auto& copy = copies_[original.get()];
    if (copy) return copy;
    copy = std::make_shared<Inode>(*original);
    copy->lock_holder.reset();
    for (auto& [name, child] : copy->entries) child = copy_of(child);
    for (auto& [name, child] : copy->durable_entries) child = copy_of(child);
    return copy;
  }

 private:
  std::map<const Inode*, std::shared_ptr<Inode>> copies_;
};

}  // namespace

void FileTree::apply(Change change) {
  for (const Edit& edit : change) edit_entries(edit.directory->entries, edit);
  unsynced_.push_back(std::move(change));
}

void FileTree::sync(const Inode& directory) {
  // Newest first, because a move between directories takes along what it depends on in the other.
  std::vector<Change> synced;
  NameSet needed;
  for (Change& change : std::views::reverse(unsynced_)) {
    const auto is_here = [&](const Edit& edit) { return edit.directory.get() == &directory; };
    if (!std::ranges::any_of(change, is_here) && !needed.overlaps(change)) continue;
    needed.add(change);
    synced.push_back(std::exchange(change, {}));
  }
  std::erase_if(unsynced_, [](const Change& change) { return change.empty(); });
  for (const Change& change : std::views::reverse(synced)) make_durable(change);
}

void FileTree::erase(Inode& directory, const std::string& name) {
  for (Change& change : unsynced_) {
    std::erase_if(change, [&](const Edit& edit) {
      return edit.directory.get() == &directory && edit.name == name;
    });
  }
  directory.entries.erase(name);
  directory.durable_entries.erase(name);
}

void FileTree::cut_power(Loss loss, Random& random) {
  const auto odds_of_loss = random.between<std::uint64_t>(1, 8);
  NameSet lost;
  for (const Change& change : std::exchange(unsynced_, {})) {
    if (loss == Loss::everything || lost.overlaps(change) || random.one_in(odds_of_loss)) {
      lost.add(change);
    } else {
      make_durable(change);
    }
  }
  reboot(*root_, loss, random);
}

FileTree FileTree::clone() const {
  Cloner cloner;
  FileTree copy = *this;
  copy.root_ = cloner.copy_of(root_);
  for (Change& change : copy.unsynced_) {
    for (Edit& edit : change) {
      edit.directory = cloner.copy_of(edit.directory);
      edit.target = cloner.copy_of(edit.target);
    }
  }
  return copy;
}

}  // namespace paceline::sim
