#pragma once

#include "inspection/digest_log.h"
#include "shard/replica_table.h"
#include "shard/shard_context.h"

namespace paceline {

// What an operator may ask of any replica, leader or not.
class Inspector {
 public:
  Inspector(ShardContext& context, const ReplicaTable& replicas)
      : context_(context), replicas_(replicas) {}

  // This shard's part of the answer, but for its groups.
  InspectBrokerResponse inspect(const InspectBrokerRequest& request) const;
  void digest(const DigestLogRequest& request, Callback<DigestLogResponse> done) const;

 private:
  ReplicaStatus status_of(const Replica& replica, bool with_epochs) const;

  ShardContext& context_;
  const ReplicaTable& replicas_;
};

}  // namespace paceline
