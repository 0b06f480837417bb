#pragma once

#include <deque>

#include "cli/dev_member.h"
#include "cli/lab_producer.h"
#include "http/cluster_routes.h"
#include "http/server.h"

namespace paceline {

// The console of `paceline dev`, with the routes that change the cluster.
class Lab {
 public:
  // Faults are refused while `is_open` says no, as when the cluster starts or stops.
  Lab(Loop& loop, std::deque<DevMember>& members, std::function<bool()> is_open);

  Result<Endpoint> listen(Endpoint endpoint, bool may_move);
  Result<> learn_from(const InspectBrokerResponse& answer) { return collector_.learn_from(answer); }

 private:
  Json processes() const;
  Result<> give_fault(const Json& body, Respond& respond);
  Result<> create_topic(const Json& body, Respond& respond);
  Result<> change_settings(const Json& body, Respond& respond);
  Result<> produce(const Json& body, Respond& respond);

  // Sends it through a running broker, and responds with what `outcome_of` finds in the answer.
  template <typename Request, typename Outcome>
  void ask_controller(Request request, Outcome outcome_of, Respond respond);

  std::deque<DevMember>& members_;
  std::function<bool()> is_open_;
  StatusCollector collector_;
  BrokerPool admins_;
  LabProducer producer_;
  Router router_;
  ClusterRoutes cluster_routes_;
  HttpServer server_;
};

}  // namespace paceline
