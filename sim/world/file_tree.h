#pragma once

#include <map>
#include <memory>
#include <vector>

#include "sim/world/file_contents.h"

namespace paceline::sim {

struct Inode {
  using Entries = std::map<std::string, std::shared_ptr<Inode>, std::less<>>;

  bool is_directory = false;
  FileContents contents;
  Entries entries;
  Entries durable_entries;
  std::weak_ptr<const void> lock_holder;

  const Entries& entries_in(Layer layer) const {
    return layer == Layer::cache ? entries : durable_entries;
  }
};

// The names on a disk, and which changes to them a power cut could still undo.
class FileTree {
 public:
  // Gives a name to an inode, or takes it away if `target` is null.
  struct Edit {
    std::shared_ptr<Inode> directory;
    std::string name;
    std::shared_ptr<Inode> target;
  };
  // Survives whole or not at all. A rename is two edits.
  using Change = std::vector<Edit>;

  const std::shared_ptr<Inode>& root() const { return root_; }

  void apply(Change change);
  void sync(const Inode& directory);
  // For good, and without making any other change durable.
  void erase(Inode& directory, const std::string& name);
  void cut_power(Loss loss, Random& random);

  // Shares nothing with this tree, and holds no locks.
  FileTree clone() const;

 private:
  std::shared_ptr<Inode> root_ = std::make_shared<Inode>(true);
  std::vector<Change> unsynced_;  // Oldest first.
};

}  // namespace paceline::sim
