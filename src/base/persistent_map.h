#pragma once

#include <algorithm>
#include <memory>
#include <utility>

namespace paceline {

// An ordered map whose copies share structure: copying is O(1), a change is O(log n), and no copy
// sees another's changes, so copies may be read on any thread. It is an AVL tree with path copying.
template <typename Key, typename Value>
class PersistentMap {
 public:
  std::size_t size() const { return size_; }

  // Valid for as long as any copy holds this entry.
  template <typename Like>
  const Value* find(const Like& key) const {
    for (const Node* node = root_.get(); node != nullptr;) {
      const auto order = key <=> node->entry->first;
      if (order == 0) return &node->entry->second;
      node = (order < 0 ? node->left : node->right).get();
    }
    return nullptr;
  }

  // The value of the lowest key, or null.
  const Value* first() const {
    const Node* node = root_.get();
    while (node != nullptr && node->left) node = node->left.get();
    return node != nullptr ? &node->entry->second : nullptr;
  }

  void set(Key key, Value value) {
    if (find(key) == nullptr) ++size_;
    root_ = with(root_, std::make_shared<const Entry>(std::move(key), std::move(value)));
  }

  void erase(const Key& key) {
    if (find(key) == nullptr) return;
    --size_;
    root_ = without(root_, key);
  }

  // Visits the values in the order of their keys. `visit` may change this map: it goes on seeing
  // the entries that were there at the start.
  template <typename Visit>
  void for_each(Visit visit) const {
    const Link root = root_;
    walk(root.get(), visit);
  }

 private:
  using Entry = std::pair<Key, Value>;
  using EntryRef = std::shared_ptr<const Entry>;
  struct Node;
  using Link = std::shared_ptr<const Node>;
  struct Node {
    Link left;
    EntryRef entry;
    Link right;
    int height;
  };

  static int height(const Link& node) { return node ? node->height : 0; }

  static Link make(const Link& left, const EntryRef& entry, const Link& right) {
    return std::make_shared<const Node>(
        Node{left, entry, right, 1 + std::max(height(left), height(right))});
  }

  static Link balanced(const Link& left, const EntryRef& entry, const Link& right) {
    if (height(left) > height(right) + 1) {
      const Link& inner = left->right;
      if (height(left->left) >= height(inner))
        return make(left->left, left->entry, make(inner, entry, right));
      return make(make(left->left, left->entry, inner->left), inner->entry,
                  make(inner->right, entry, right));
    }
    if (height(right) > height(left) + 1) {
      const Link& inner = right->left;
      if (height(right->right) >= height(inner))
        return make(make(left, entry, inner), right->entry, right->right);
      return make(make(left, entry, inner->left), inner->entry,
                  make(inner->right, right->entry, right->right));
    }
    return make(left, entry, right);
  }

  static Link with(const Link& node, const EntryRef& entry) {
    if (!node) return make(nullptr, entry, nullptr);
    const auto order = entry->first <=> node->entry->first;
    if (order < 0) return balanced(with(node->left, entry), node->entry, node->right);
    if (order > 0) return balanced(node->left, node->entry, with(node->right, entry));
    return make(node->left, entry, node->right);
  }

  static Link without(const Link& node, const Key& key) {
    const auto order = key <=> node->entry->first;
    if (order < 0) return balanced(without(node->left, key), node->entry, node->right);
    if (order > 0) return balanced(node->left, node->entry, without(node->right, key));
    if (!node->right) return node->left;
    const Node* next = node->right.get();
    while (next->left) next = next->left.get();
    return balanced(node->left, next->entry, without(node->right, next->entry->first));
  }

  template <typename Visit>
  static void walk(const Node* node, Visit& visit) {
    if (node == nullptr) return;
    walk(node->left.get(), visit);
    visit(node->entry->second);
    walk(node->right.get(), visit);
  }

  Link root_;
  std::size_t size_ = 0;
};

}  // namespace paceline
