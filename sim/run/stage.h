#pragma once

#include "sim/run/plan.h"
#include "sim/run/timeline.h"
#include "sim/world/world.h"

namespace paceline::sim {

// What every part of one run shares.
struct Stage {
  Stage(std::uint64_t seed, bool verbose)
      : plan(draw_plan(seed)), world(seed, plan.timing), timeline(world.scheduler(), verbose) {}

  const Plan plan;
  World world;
  Timeline timeline;
};

}  // namespace paceline::sim
