#pragma once

#include <set>

#include "shard/replica_table.h"

namespace paceline {

// A shard's periodic work on all of its logs.
class Housekeeping {
 public:
  Housekeeping(ShardContext& context, const ReplicaTable& replicas);

  // Ends the periodic work, and saves the high watermarks one last time.
  void finish(Task done);

 private:
  void apply_retention();
  void checkpoint();
  void save_watermarks();
  void probe_directories();

  ShardContext& context_;
  const ReplicaTable& replicas_;
  Timer retention_;

  Timer checkpoint_;
  Timer watermarks_;
  Timer probe_;
  std::set<std::string> being_probed_;
  HighWatermarks saved_;
  bool saving_ = false;
  Task on_finished_;
  Lifetime lifetime_;
};

}  // namespace paceline
