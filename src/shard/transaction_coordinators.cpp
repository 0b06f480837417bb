#include "shard/transaction_coordinators.h"

#include "base/ranges.h"

namespace paceline {

TransactionCoordinators::Seat::Seat(TransactionCoordinators& owner, Replica& replica)
    : courier(owner.context_, owner.links_, replica,
              [this](const std::string& id) {
                // The courier's work ends with the table, so this one is loaded.
                coordinator.call([&](const Refusable<TransactionTable*>& table) {
                  table.value()->on_markers_written(id);
                });
              }),
      coordinator(owner.context_, owner.world_, replica,
                  {.on_end = [&owner, id = replica.id()] { owner.seats_.erase(id); },
                   .on_advance =
                       [this](TransactionTable* table) {
                         if (table == nullptr) return courier.forget_all();
                         for (auto& decision : table->take_decisions())
                           courier.deliver(std::move(decision));
                       }}) {}

TransactionCoordinators::TransactionCoordinators(ShardContext& context, TransactionLinks& links)
    : context_(context), links_(links), world_(context.image, context.settings.layers()) {}

void TransactionCoordinators::begin(Replica& replica) {
  seats_.try_emplace(replica.id(), *this, replica);
}

void TransactionCoordinators::call(PartitionId partition, TransactionCall call) {
  Seat* seat = find_in(seats_, partition);
  if (seat == nullptr) return call(refusal(ErrorCode::not_coordinator));
  seat->coordinator.call(std::move(call));
}

void TransactionCoordinators::for_each(
    std::function<void(const std::string&, const Transaction&)> visit, Callback<ErrorCode> done) {
  const auto error = std::make_shared<ErrorCode>();
  const Join all([error, done = std::move(done)]() mutable { done(*error); });
  for (auto& [id, seat] : seats_) {
    seat.coordinator.call(
        [error, visit, finished = all.branch()](const Refusable<TransactionTable*>& table) mutable {
          if (table) {
            (*table)->for_each(visit);
          } else if (table.error().code != ErrorCode::not_coordinator) {
            *error = table.error().code;
          }
          finished();
        });
  }
  all.seal();
}

void TransactionCoordinators::inspect(const InspectBrokerRequest& request,
                                      InspectBrokerResponse& response) const {
  response.totals.transactions_committed = world_.committed;
  response.totals.transactions_aborted = world_.aborted;
  response.totals.transactions_timed_out = world_.timed_out;
  if (!request.transactions) return;
  for (const auto& [partition, seat] : seats_) {
    const TransactionTable* table = seat.coordinator.loaded_table();
    response.is_loading_transactions |= table == nullptr;
    if (table == nullptr) continue;
    table->for_each([&](const std::string& id, const Transaction& transaction) {
      if (!transaction.is_open()) return;
      response.transactions.push_back(
          {id,
           transaction.holder().id,

           std::string{name_of(transaction.state())},
           transaction.began_at(),
           transaction.timeout_ms(),
           {transaction.partitions().begin(), transaction.partitions().end()}});
    });
  }
}

}  // namespace paceline
