#pragma once

#include "controller/draft.h"
#include "controller/messages.h"
#include "protocol/unregister_broker.h"

namespace paceline {

// The first record of every controller's reign. `file` is its own settings.
void take_over(Draft& draft, NodeId controller, const Properties& file);

// A new process starts fenced, outside every ISR. It may replace a process that still has a session
// only by showing that it has taken over that one's disks.
std::expected<void, RegistrationRefused> register_broker(Draft& draft, const Register& request,
                                                         bool old_session_alive,
                                                         const Properties& file);

// Moves a broker out of every ISR, or lets it lead what has no leader.
void set_broker_state(Draft& draft, NodeId id, BrokerState state, ChangeCause cause);

void set_broker_reachable(Draft& draft, NodeId id, bool reachable);

// Those that are empty and whose process has gone. One that is still flushing must get to exit
// cleanly.
void unregister_retired(Draft& draft, const std::function<bool(NodeId)>& is_alive);

UnregisterBrokerResponse decide(Draft& draft, const UnregisterBrokerRequest& request);

}  // namespace paceline
