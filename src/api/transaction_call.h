#pragma once

#include "api/api_context.h"
#include "api/exchange.h"

namespace paceline {

// For requests that a transaction's coordinator answers.

// The partition of __transaction_state that holds the id, if that topic exists.
std::optional<Route> route_of_transaction(const ApiContext& context, std::string_view id);

// Runs `ask(table, answer)` on the id's shard, and then `done` here.
template <typename Response, typename Ask>
void ask_transaction(const ApiContext& context, std::string_view id, Ask ask,
                     Answer<Response> done) {
  const auto target = route_of_transaction(context, id);
  if (!target)
    return done(refusal(id.empty() ? ErrorCode::invalid_request : ErrorCode::not_coordinator));
  TransactionCall call = [ask = std::move(ask),
                          done = context.reply_from(target->shard, std::move(done))](
                             Refusable<TransactionTable*> table) mutable {
    table ? ask(**table, std::move(done)) : done(std::unexpected(std::move(table).error()));
  };
  context.on_shard(target->shard,
                   [partition = target->partition, call = std::move(call)](Shard& shard) mutable {
                     shard.transaction_coordinators().call(partition, std::move(call));
                   });
}

// `done` gets the error as a client of that version knows it.
void add_to_transaction(ApiContext& context, const std::string& id, ProducerIdentity producer,
                        std::vector<PartitionId> partitions, std::int16_t version,
                        Callback<ErrorCode> done);

// These replies have no place for a message, so it goes to the log.
ErrorCode error_for_producer(ApiContext& context, const Refusal& reason,
                             bool knows_producer_fenced);

}  // namespace paceline
