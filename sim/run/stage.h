#pragma once

#include "sim/run/plan.h"
#include "sim/run/timeline.h"
#include "sim/world/world.h"

namespace paceline::sim {

// What every part of one run shares.
struct Stage {
  Stage(Plan initial_plan, std::uint64_t seed, bool verbose)
      : plan(std::move(initial_plan)),
        world(seed, plan.timing),
        timeline(world.scheduler(), verbose) {}

  Plan plan;
  World world;
  Timeline timeline;
};

}  // namespace paceline::sim
