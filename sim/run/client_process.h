#pragma once

#include "client/cluster_client.h"
#include "sim/run/stage.h"
#include "transport/secure_connector.h"

namespace paceline::sim {

inline Connector logging_in_as(std::string user, std::string password) {
  return secure_connector(
      nullptr, Login{std::string{plain_mechanism}, std::move(user), std::move(password)});
}

// A process that holds one Kafka client.
struct ClientProcess {
  ClientProcess(Stage& stage, const std::string& host)
      : process(stage.world.host(host)),
        loop(process.add_loop()),
        cluster(loop, stage.plan.bootstrap(),
                {.client_id = host,
                 .retry_backoff = 100ms,
                 .connector =
                     stage.plan.is_secured ? logging_in_as("client", "client") : Connector{}}) {}

  Process process;
  Loop& loop;
  ClusterClient cluster;
};

}  // namespace paceline::sim
