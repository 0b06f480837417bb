#include "client/cluster_client.h"

#include "base/ranges.h"

namespace paceline {

ClusterClient::ClusterClient(Loop& loop, std::vector<Endpoint> bootstrap, ClientOptions options)
    : loop_(loop),
      options_(std::move(options)),
      pool_(loop, options_),
      addresses_(std::move(bootstrap)) {
  INVARIANT(!addresses_.empty(), "a client needs a bootstrap address");
}

void ClusterClient::fetch_metadata(MetadataRequest request, Patience patience,
                                   Callback<Result<MetadataResponse>> done) {
  ask(std::move(request), patience,
      [this, done = std::move(done)](Result<MetadataResponse> metadata) mutable {
        if (metadata) learn_brokers(*metadata);
        done(std::move(metadata));
      });
}

void ClusterClient::learn_brokers(const MetadataResponse& metadata) {
  for (const auto& broker : metadata.brokers) {
    const Endpoint endpoint{broker.host, static_cast<std::uint16_t>(broker.port)};
    brokers_[broker.id] = endpoint;
    if (!contains(addresses_, endpoint)) addresses_.push_back(endpoint);
  }
}

void ClusterClient::prefer_another_broker() { preferred_ = (preferred_ + 1) % addresses_.size(); }

void ClusterClient::after(Duration delay, Task task) {
  const auto timer = backoffs_.emplace(backoffs_.end());
  timer->emplace(loop_, [this, timer, task = std::make_shared<Task>(std::move(task))] {
    backoffs_.erase(timer);
    (*task)();
  });
  (*timer)->arm(delay);
}

}  // namespace paceline
