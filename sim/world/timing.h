#pragma once

#include "base/bytes.h"
#include "base/time.h"

namespace paceline::sim {

// How fast the simulated hardware is. Each delay is drawn anew, up to the value given here.
struct Timing {
  Duration wakeup = 100us;  // From a post, or a socket's event, to the turn that handles it.
  Duration job = 1ms;       // From offloading to the work, and again from the work to its `done`.
  Duration latency = 500us;

  // One delay in this many is up to `hiccup_factor` times longer. Zero means never.
  std::uint64_t hiccup_odds = 0;
  std::int64_t hiccup_factor = 100;

  // What each direction of a connection holds before a write comes up short.
  std::size_t socket_buffer = 64 * kib;
};

}  // namespace paceline::sim
