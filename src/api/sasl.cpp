// A login happens before a connection gets here, so one that is tried here is out of turn.

#include "api/handlers.h"
#include "protocol/sasl_authenticate.h"
#include "protocol/sasl_handshake.h"

namespace paceline {

void handle(ApiContext& /*context*/, const SaslHandshakeRequest& /*request*/,
            const Exchange& exchange) {
  exchange.reply(SaslHandshakeResponse{ErrorCode::illegal_sasl_state});
}

void handle(ApiContext& /*context*/, const SaslAuthenticateRequest& /*request*/,
            const Exchange& exchange) {
  exchange.reply(SaslAuthenticateResponse{ErrorCode::illegal_sasl_state,
                                          "This listener has no SASL, or the login is over."});
}

}  // namespace paceline
