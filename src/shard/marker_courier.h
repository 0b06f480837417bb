#pragma once

#include <map>

#include "coordinator/transaction_table.h"
#include "shard/replica.h"
#include "shard/transaction_links.h"

namespace paceline {

// Gets one coordinator's markers into their partitions, however long that takes.
class MarkerCourier {
 public:
  MarkerCourier(ShardContext& context, TransactionLinks& links, const Replica& coordinator,
                Callback<const std::string&> on_written);

  void deliver(TransactionTable::Decision decision);
  void forget_all();

 private:
  void send(const std::string& id, PartitionId partition);
  void note_written(const std::string& id, PartitionId partition);

  ShardContext& context_;
  TransactionLinks& links_;
  std::int32_t coordinator_;
  LeaderEpoch coordinator_epoch_;
  Callback<const std::string&> on_written_;
  // With the partitions that are left.
  std::map<std::string, TransactionTable::Decision> unfinished_;
  std::vector<std::pair<std::string, PartitionId>> failed_;
  Timer retry_;
  Lifetime lifetime_;
};

}  // namespace paceline
