#include "metadata/operator_calls.h"

#include "api/forward.h"
#include "api/handlers.h"

namespace paceline {
namespace {

template <typename Request>
void forward_operator_call(ApiContext& context, const Request& request, const Exchange& exchange) {
  typename Request::Response late;
  set_refusal(late, controller_timeout());
  forward(context, request, exchange, call_timeout(0), std::move(late));
}

}  // namespace

void handle(ApiContext& context, const CancelOperationRequest& request, const Exchange& exchange) {
  forward_operator_call(context, request, exchange);
}

void handle(ApiContext& context, const ForceElectionRequest& request, const Exchange& exchange) {
  forward_operator_call(context, request, exchange);
}

void handle(ApiContext& context, const SetDrainedRequest& request, const Exchange& exchange) {
  forward_operator_call(context, request, exchange);
}

void handle(ApiContext& context, const StartOperationRequest& request, const Exchange& exchange) {
  forward_operator_call(context, request, exchange);
}

}  // namespace paceline
