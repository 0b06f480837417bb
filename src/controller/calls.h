#pragma once

#include "controller/draft.h"
#include "controller/messages.h"

namespace paceline {

// A request that a broker has passed on, decoded and ready for its turn.
struct PendingCall {
  std::function<Bytes(Draft&)> decide;  // Returns the encoded response.
  std::function<bool(const Image&)> wants_more_brokers;
  bool is_seen_by_clients = true;
};

Result<PendingCall> parse_call(const Call& call);

// What a controller of this release announces.
std::vector<ControllerActive::KnownCall> known_calls();

// A controller hangs up on a call that it does not know. Sent again on each new connection, that
// call would cost the broker its session.
bool knows_call(const ControllerActive& controller, const Call& call);

}  // namespace paceline
