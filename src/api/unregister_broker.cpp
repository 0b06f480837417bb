#include "protocol/unregister_broker.h"

#include "api/forward.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const UnregisterBrokerRequest& request, const Exchange& exchange) {
  UnregisterBrokerResponse late;
  set_refusal(late, controller_timeout());
  forward(context, request, exchange, untimed_call_timeout, late);
}

}  // namespace paceline
