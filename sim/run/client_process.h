#pragma once

#include "client/cluster_client.h"
#include "sim/run/stage.h"

namespace paceline::sim {

// A process that holds one Kafka client.
struct ClientProcess {
  ClientProcess(Stage& stage, const std::string& host)
      : process(stage.world.host(host)),
        loop(process.add_loop()),
        cluster(loop, stage.plan.bootstrap(), {.client_id = host, .retry_backoff = 100ms}) {}

  Process process;
  Loop& loop;
  ClusterClient cluster;
};

}  // namespace paceline::sim
