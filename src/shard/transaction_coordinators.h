#pragma once

#include <map>

#include "coordinator/transaction_table.h"
#include "inspection/inspect_broker.h"
#include "shard/coordinator.h"
#include "shard/marker_courier.h"

namespace paceline {

using TransactionCall = Coordinator<TransactionTable>::Call;

// A coordinator for each partition of __transaction_state that a shard leads.
class TransactionCoordinators {
 public:
  TransactionCoordinators(ShardContext& context, TransactionLinks& links);

  void begin(Replica& replica);
  void call(PartitionId partition, TransactionCall call);
  // Visits every id, and then says whether some partition could not be read.
  void for_each(std::function<void(const std::string&, const Transaction&)> visit,
                Callback<ErrorCode> done);
  void inspect(const InspectBrokerRequest& request, InspectBrokerResponse& response) const;

 private:
  struct Seat {
    Seat(TransactionCoordinators& owner, Replica& replica);

    MarkerCourier courier;
    Coordinator<TransactionTable> coordinator;
  };

  ShardContext& context_;
  TransactionLinks& links_;
  TransactionWorld world_;
  std::map<PartitionId, Seat> seats_;
};

}  // namespace paceline
