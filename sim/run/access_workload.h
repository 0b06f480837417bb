#pragma once

#include "sim/run/client_process.h"
#include "sim/run/cluster.h"

namespace paceline::sim {

// For a secured cluster. An operator lets a guest describe one topic name at a time, a "door", and
// moves on to the next. The guest and an intruder try the doors on every broker.
class AccessWorkload {
 public:
  AccessWorkload(Stage& stage, Cluster& cluster);

  static Properties node_settings();

  // Called every so often under faults.
  void advance();
  // Called every so often after them, until every broker opens the last door and no other.
  Result<> settle();

 private:
  bool has_only_current_door() const;
  void change_acls();
  void try_doors(NodeId broker);
  void intrude(NodeId broker);

  Stage& stage_;
  Cluster& cluster_;
  ClientProcess operator_;
  BrokerPool guest_;
  BrokerPool intruder_;
  int door_ = 0;
  int open_changes_ = 0;
  std::set<NodeId> asked_;
  std::map<NodeId, std::set<int>> open_doors_;  // By each broker's last answer.
};

}  // namespace paceline::sim
