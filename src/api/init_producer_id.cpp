#include "protocol/init_producer_id.h"
#include "api/handlers.h"
#include "api/transaction_call.h"

namespace paceline {
namespace {

void claim_transactional_id(ApiContext& context, const InitProducerIdRequest& request,
                            std::optional<ProducerId> fresh_id, const Exchange& exchange) {
  Transaction::Claim claim{.timeout_ms = request.transaction_timeout_ms, .fresh_id = fresh_id};
  if (request.producer) claim.as = {*request.producer, *request.epoch};
  ask_transaction<ProducerIdentity>(
      context, *request.transactional_id,
      [id = *request.transactional_id, claim](TransactionTable& table,
                                              Answer<ProducerIdentity> answer) {
        table.claim(id, claim, std::move(answer));
      },
      [&context, exchange](const Refusable<ProducerIdentity>& holder) {
        if (holder)
          return exchange.reply(
              InitProducerIdResponse{.producer = holder->id, .epoch = holder->epoch});
        exchange.reply(InitProducerIdResponse{
            .error = error_for_producer(context, holder.error(), exchange.version() >= 4)});
      });
}

}  // namespace

void handle(ApiContext& context, const InitProducerIdRequest& request, const Exchange& exchange) {
  // An id comes with its epoch or not at all.
  if (request.producer.has_value() != request.epoch.has_value())
    return exchange.reply(InitProducerIdResponse{.error = ErrorCode::invalid_request});
  context.producer_ids.take([&context, request, exchange](std::optional<ProducerId> id) {
    if (request.transactional_id) return claim_transactional_id(context, request, id, exchange);
    if (!id)
      return exchange.reply(
          InitProducerIdResponse{.error = ErrorCode::coordinator_load_in_progress});
    exchange.reply(InitProducerIdResponse{.producer = id, .epoch = ProducerEpoch{0}});
  });
}

}  // namespace paceline
