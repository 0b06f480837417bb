#pragma once

#include "shard/replica_table.h"

namespace paceline {

// Keeps the producer state of a shard's logs within its share of producer.state.max.bytes. The logs
// that hold the most give way, so a flood of producers on one topic costs the others nothing.
class ProducerBudget {
 public:
  ProducerBudget(ShardContext& context, const ReplicaTable& replicas);

  void note_added(std::size_t count);

  // Acts at once, since a start opens every log in one turn.
  void note_opened(Replica& replica);

 private:
  void enforce();
  void report();

  ShardContext& context_;
  const ReplicaTable& replicas_;
  std::size_t at_most_ = 0;  // Producers that have gone since the last count are still in this.
  std::uint64_t evicted_ = 0;
  std::uint64_t reported_ = 0;
  std::string fullest_;
  EndOfTurn enforce_soon_;
  Timer report_again_;
};

}  // namespace paceline
