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

}  // namespace paceline
