#pragma once

#include "admin/status_collector.h"
#include "http/router.h"
#include "http/shared_answer.h"

namespace paceline {

// What concerns one node: its metrics and its readiness.
class NodeRoutes {
 public:
  NodeRoutes(Loop& loop, StatusCollector& collector, Router& router, NodeId node, bool is_broker);

 private:
  void scrape(bool with_partitions, Callback<HttpResponse> done);
  Result<> check_ready(const Result<ClusterStatus>& status);

  StatusCollector& collector_;
  NodeId node_;
  bool is_broker_;
  bool has_caught_up_ = false;
  SharedAnswer<HttpResponse> full_metrics_;
  SharedAnswer<HttpResponse> brief_metrics_;
};

}  // namespace paceline
