#pragma once

#include <map>

#include "io/reception.h"
#include "shard/group_coordinators.h"
#include "shard/queries.h"
#include "shard/transaction_coordinators.h"
#include "shard/transaction_gate.h"

namespace paceline {

// Answers other shards' enlistments as a coordinator, and their markers as a leader.
class TransactionServer {
 public:
  struct Setup {
    ShardContext& context;
    const Queries& queries;
    TransactionGate& gate;
    GroupCoordinators& groups;
    TransactionCoordinators& transactions;
  };
  explicit TransactionServer(const Setup& setup) : shard_(setup) {}

  void accept(const Hello& hello, std::unique_ptr<Socket> socket);
  void serve(const EnlistRequest& request, Callback<ErrorCode> done) const;
  void serve(const MarkerRequest& request, Callback<ErrorCode> done);
  // For an operator, who takes the coordinator's place.
  void abort(PartitionId partition, const Marker& marker, Callback<ErrorCode> done) const;

 private:
  struct Caller {
    std::unique_ptr<PeerConnection> connection;
    Lifetime lifetime;
  };
  void write_marker(Replica& leader, const Marker& marker, Callback<ErrorCode> done) const;

  Setup shard_;
  std::map<std::uint64_t, Caller> callers_;
  std::uint64_t next_caller_ = 0;
  // The epoch and number of the latest request of each coordinator.
  std::map<std::int32_t, std::pair<LeaderEpoch, std::int64_t>> latest_markers_;
};

}  // namespace paceline
