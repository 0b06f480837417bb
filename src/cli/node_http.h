#pragma once

#include <functional>

#include "config/node_settings.h"
#include "http/cluster_routes.h"
#include "http/node_routes.h"
#include "http/server.h"

namespace paceline {

// A node's `http.listener`. It has a loop of its own, so that no page delays a heartbeat, and reads
// the cluster as any client would.
class NodeHttp {
 public:
  // `metadata` is called on `control`.
  NodeHttp(Loop& loop, Loop& control, const NodeSettings& settings,
           std::function<std::optional<Image>()> metadata);

  Result<> listen(const Endpoint& endpoint) { return server_.listen(endpoint); }

 private:
  // It fails if the control loop does not answer in time.
  void ask_control_loop(Callback<Result<std::optional<Image>>> done);
  void answer_waiters(const Result<std::optional<Image>>& answer);

  Loop& loop_;
  Loop& control_;
  std::function<std::optional<Image>()> metadata_;
  std::vector<Callback<Result<std::optional<Image>>>> waiters_;
  bool is_asking_ = false;
  Timer patience_;
  StatusCollector collector_;
  Router router_;
  ClusterRoutes cluster_routes_;
  NodeRoutes node_routes_;
  HttpServer server_;
};

}  // namespace paceline
