#pragma once

#include <map>
#include <set>

#include "sim/check/stored_log.h"

namespace paceline::sim {

struct KeyedRecord {
  std::string key;
  std::optional<std::string> value;

  friend bool operator==(const KeyedRecord&, const KeyedRecord&) = default;
};

using KeyedLog = std::map<Offset, KeyedRecord>;

// Fails on a malformed batch.
Result<KeyedLog> records_of(const StoredLog& log);

// What was written to one partition of a compacted topic.
class KeyedHistory {
 public:
  void on_acknowledged(Offset offset, const KeyedRecord& record) { acknowledged_[offset] = record; }

  // It may be in the log, even twice, at offsets that nobody was told.
  void on_doubt(const KeyedRecord& record);

  // For all that one replica holds, or one consumer has read from start to end. Compaction may take
  // any record but the last of its key, and that one too if it is a tombstone, but then with all
  // the others.
  Result<> check(const KeyedLog& log) const;

  // Those in doubt go after everything else.
  void add_tombstones_to(KeyedLog& log) const;

 private:
  KeyedLog acknowledged_;
  std::set<std::string> doubtful_;
  std::set<std::string> maybe_deleted_;
};

}  // namespace paceline::sim
