#pragma once

#include <deque>

#include "quorum/raft_messages.h"

namespace paceline {

// All that a voter must remember, in memory. QuorumFile keeps the copy on disk.
struct QuorumLog {
  VoterState voter;
  std::optional<QuorumSnapshot> snapshot;
  std::int64_t first_index = 1;  // May lie below the snapshot's: those entries serve slow voters.
  std::deque<QuorumEntry> entries;

  std::int64_t last_index() const { return first_index + std::ssize(entries) - 1; }
  std::int64_t snapshot_index() const { return snapshot ? snapshot->index : 0; }
  bool has(std::int64_t index) const { return index >= first_index && index <= last_index(); }

  const QuorumEntry& at(std::int64_t index) const {
    INVARIANT(has(index), "entry {} is not in the quorum's log", index);
    return entries[static_cast<std::size_t>(index - first_index)];
  }

  void drop_from(std::int64_t index) {
    entries.resize(static_cast<std::size_t>(index - first_index));
  }

  void drop_through(std::int64_t index) {
    for (; first_index <= index && !entries.empty(); ++first_index) entries.pop_front();
  }

  void start_over_at(QuorumSnapshot installed) {
    first_index = installed.index + 1;
    entries.clear();
    snapshot = std::move(installed);
  }
};

}  // namespace paceline
