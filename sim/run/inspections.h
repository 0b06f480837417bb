#pragma once

#include <map>

#include "inspection/digest_log.h"
#include "inspection/inspect_broker.h"
#include "sim/run/client_process.h"
#include "sim/run/cluster.h"

namespace paceline::sim {

// Asks the members of an ISR about their replicas, and compares their digests of what all of them
// know to be committed.
class Inspections {
 public:
  Inspections(Stage& stage, Cluster& cluster)
      : stage_(stage), cluster_(cluster), client_(stage, stage.plan.client_hosts.back()) {}

  // Called every so often under faults.
  void advance();

  // Called every so often after them, until every partition's replicas have agreed.
  Result<> settle();

 private:
  struct Comparison {
    PartitionId partition;
    bool must_agree = false;  // Or else it may only be too early.
    Offset from{};
    Offset limit{INT64_MAX};
    std::map<NodeId, DigestLogResponse> sums;
    std::size_t awaited = 0;
    Result<> outcome;
  };

  void compare(const PartitionRecord& record, bool is_final);
  void on_inspected(Comparison& comparison, NodeId broker,
                    const Answered<InspectBrokerResponse>& response);
  void digest(Comparison& comparison, NodeId broker);
  void conclude(Comparison& comparison);
  BrokerConnection& connection_to(NodeId broker) {
    return client_.cluster.connection_to({host_of(broker), broker_port});
  }

  Stage& stage_;
  Cluster& cluster_;
  std::map<PartitionId, Comparison> latest_;
  std::map<PartitionId, Comparison> final_;
  ClientProcess client_;
};

}  // namespace paceline::sim
