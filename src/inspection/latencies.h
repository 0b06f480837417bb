#pragma once

#include <array>

#include "base/time.h"
#include "inspection/inspect_broker.h"

namespace paceline {

// The upper bound of each count but the last, which has none. They are part of the protocol.
inline constexpr std::array<Duration, 17> latency_bounds{100us, 250us,  500us, 1ms,   2500us, 5ms,
                                                         10ms,  25ms,   50ms,  100ms, 250ms,  500ms,
                                                         1s,    2500ms, 5s,    10s,   30s};

void observe(Latencies& latencies, Duration took);
Latencies& latencies_of_request(BrokerTotals& totals, std::int16_t key);
void add_to(BrokerTotals& sum, const BrokerTotals& part);

}  // namespace paceline
