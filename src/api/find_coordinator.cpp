#include "protocol/find_coordinator.h"
#include "api/handlers.h"

namespace paceline {

// No broker is a coordinator, and this says so. It is served because librdkafka takes the request's
// presence as the sign that a broker accepts lz4, and otherwise silently sends batches
// uncompressed.
void handle(ApiContext& /*context*/, const FindCoordinatorRequest& request,
            const Exchange& exchange) {
  // A consumer that assigns its own partitions still asks, and must not be stopped by the answer.
  const Refusal refusal =
      request.type == CoordinatorType::group
          ? Refusal{ErrorCode::coordinator_not_available, "Consumer groups are not supported."}
          : Refusal{ErrorCode::invalid_request, "Transactions and share groups are not supported."};
  FindCoordinatorResponse response;
  set_refusal(response, refusal);
  for (const std::string& key : request.keys) {
    set_refusal(response.coordinators.emplace_back(FindCoordinatorResponse::Coordinator{key}),
                refusal);
  }
  exchange.reply(response);
}

}  // namespace paceline
