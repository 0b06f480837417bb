#include "http/node_routes.h"

#include "admin/health.h"
#include "base/ranges.h"
#include "http/metrics.h"

namespace paceline {

NodeRoutes::NodeRoutes(Loop& loop, StatusCollector& collector, Router& router, NodeId node,
                       bool is_broker)
    : collector_(collector),
      node_(node),
      is_broker_(is_broker),
      full_metrics_(loop, 0s,
                    [this](Callback<HttpResponse> done) { scrape(true, std::move(done)); }),
      brief_metrics_(loop, 0s,
                     [this](Callback<HttpResponse> done) { scrape(false, std::move(done)); }) {
  router.get("/metrics", [this](const Query& query, Respond& respond) -> Result<> {
    const bool with_partitions = TRY(query.flag("partitions", true));
    (with_partitions ? full_metrics_ : brief_metrics_).get(std::move(respond));
    return {};
  });
  router.get("/readyz", [this](const Query& /*query*/, Respond& respond) -> Result<> {
    collector_.collect({.only = node_}, [this, respond = std::move(respond)](
                                            const Result<ClusterStatus>& status) mutable {
      const Result<> ready = check_ready(status);
      respond(ready ? HttpResponse{.body = "ready\n"}
                    : HttpResponse::error(HttpStatus::unavailable, ready.error().message));
    });
    return {};
  });
}

void NodeRoutes::scrape(bool with_partitions, Callback<HttpResponse> done) {
  ClusterSurvey survey{.question = {.all_replicas = true, .groups = true, .transactions = true},
                       .only = node_};
  collector_.collect(
      std::move(survey), [=, this, done = std::move(done)](Result<ClusterStatus> own) mutable {
        if (!own) return done(HttpResponse::error(HttpStatus::unavailable, own.error().message));
        std::set<PartitionId> consumed;
        if (const InspectBrokerResponse* broker = find_in(own->answers, node_)) {
          for (const GroupStatus& group : broker->groups) {
            for (const auto& committed : group.offsets) consumed.insert(committed.partition);
          }
        }
        auto render = [=, this, own = std::move(*own),
                       done = std::move(done)](const Result<ClusterStatus>& leaders) mutable {
          done({.content_type = "text/plain; version=0.0.4; charset=utf-8",
                .body = metrics_text(node_, own, leaders ? *leaders : own, with_partitions)});
        };
        if (consumed.empty()) return render(ClusterStatus{});
        collector_.collect(
            {.question = {.partitions = {consumed.begin(), consumed.end()}}, .patience = 1s},
            std::move(render));
      });
}

Result<> NodeRoutes::check_ready(const Result<ClusterStatus>& status) {
  if (!status) return std::unexpected(status.error());
  if (!is_broker_) return {};
  if (!status->answers.contains(node_))
    return failure("broker {} is starting or has stalled", node_);
  if (!status->image.is_active(node_))
    return failure("broker {} is {}", node_, name_of(status->image.find_broker(node_)->state));
  // Only after a start: one lagging replica must not take a broker's leaders out of service.
  if (!has_caught_up_) {
    if (const auto reason = still_catching_up(status->image, node_)) return failure("{}", *reason);
  }
  has_caught_up_ = true;
  return {};
}

}  // namespace paceline
