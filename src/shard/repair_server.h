#pragma once

#include "io/reception.h"
#include "replication/repair.h"
#include "shard/replica_table.h"

namespace paceline {

// Gives batches from this shard's logs to peers whose own copies are damaged.
class RepairServer {
 public:
  RepairServer(ShardContext& context, const ReplicaTable& replicas)
      : context_(context), replicas_(replicas) {}

  void accept(const Hello& hello, std::unique_ptr<Socket> socket);

 private:
  struct Asker {
    NodeId node;
    std::unique_ptr<PeerConnection> connection;
    bool is_waiting = false;
    Lifetime lifetime;
  };

  Result<> answer(Asker& asker, const RepairRequest& request);

  ShardContext& context_;
  const ReplicaTable& replicas_;
  std::map<std::uint64_t, Asker> askers_;
  std::uint64_t next_id_ = 0;
};

}  // namespace paceline
