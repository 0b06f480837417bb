#pragma once

#include <memory>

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
  // It keeps the partitions that are left.
  using Delivery = std::shared_ptr<TransactionTable::Decision>;

  void send(const Delivery& delivery, PartitionId partition);
  void note_written(const Delivery& delivery, PartitionId partition);

  ShardContext& context_;
  TransactionLinks& links_;
  std::int32_t coordinator_;
  LeaderEpoch coordinator_epoch_;
  Callback<const std::string&> on_written_;
  std::vector<std::pair<Delivery, PartitionId>> failed_;
  Timer retry_;
  Lifetime lifetime_;
};

}  // namespace paceline
