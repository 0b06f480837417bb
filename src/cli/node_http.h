#pragma once

#include <functional>

#include "config/node_settings.h"
#include "http/cluster_routes.h"
#include "http/login_gate.h"
#include "http/node_routes.h"
#include "http/server.h"
#include "node/node.h"

namespace paceline {

// A node's `http.listener`. It has a loop of its own, so that no page delays a heartbeat, and reads
// the cluster as any client would.
class NodeHttp {
 public:
  // `node` runs on `control`, and must have loaded its security.
  NodeHttp(Loop& loop, Loop& control, Logger& logger, const Node& node);

  Result<> listen() { return server_.listen(node_.settings().http_listener->bind); }

 private:
  void handle(const HttpRequest& request, Respond respond);
  std::shared_ptr<void> connect_as_node(const Endpoint& endpoint, Connected done);
  // It fails if the control loop does not answer in time.
  void ask_control_loop(Callback<Result<std::optional<Image>>> done);
  void answer_waiters(const Result<std::optional<Image>>& answer);

  Loop& loop_;
  Loop& control_;
  const Node& node_;
  std::optional<Image> latest_;  // The node's own, which alone has the users and ACLs.
  std::vector<Callback<Result<std::optional<Image>>>> waiters_;
  bool is_asking_ = false;
  Timer patience_;
  StatusCollector collector_;
  Router router_;
  ClusterRoutes cluster_routes_;
  NodeRoutes node_routes_;
  LoginGate gate_;
  Admissions admissions_;
  HttpServer server_;
};

}  // namespace paceline
