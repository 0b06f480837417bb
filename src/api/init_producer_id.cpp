#include "protocol/init_producer_id.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const InitProducerIdRequest& request, const Exchange& exchange) {
  // There are no transactions, and an id comes with its epoch or not at all.
  if (request.transactional_id || request.producer.has_value() != request.epoch.has_value()) {
    return exchange.reply(InitProducerIdResponse{.error = ErrorCode::invalid_request});
  }
  context.producer_ids.take([exchange](std::optional<ProducerId> id) {
    if (!id)
      return exchange.reply(
          InitProducerIdResponse{.error = ErrorCode::coordinator_load_in_progress});
    exchange.reply(InitProducerIdResponse{.producer = id, .epoch = ProducerEpoch{0}});
  });
}

}  // namespace paceline
