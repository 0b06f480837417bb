#pragma once

#include <list>

#include "client/broker_pool.h"
#include "protocol/metadata.h"

namespace paceline {

struct Patience {
  Duration total = 5s;
  Duration per_attempt = 2s;
  bool resend = true;  // False for a request that must not be carried out twice.
};

// Knows where a cluster's brokers are, and asks whichever of them answers. It must outlive the
// producers and consumers that use it.
class ClusterClient {
 public:
  ClusterClient(Loop& loop, std::vector<Endpoint> bootstrap, ClientOptions options = {});

  Loop& loop() const { return loop_; }
  const ClientOptions& options() const { return options_; }

  // Every broker that any Metadata response has named, alive or not.
  const std::map<NodeId, Endpoint>& brokers() const { return brokers_; }
  BrokerConnection& connection_to(const Endpoint& endpoint) { return pool_.to(endpoint); }

  // Tries one broker after another until there is a response. Error codes inside the response are
  // the caller's business.
  template <typename Request>
  void ask(Request request, Patience patience, Callback<Result<typename Request::Response>> done) {
    const Instant deadline = loop_.now() + patience.total;
    attempt(Question<Request>{std::move(request), patience, deadline, std::move(done)});
  }

  // As `ask`, and remembers the brokers.
  void fetch_metadata(MetadataRequest request, Patience patience,
                      Callback<Result<MetadataResponse>> done);

  // Questions go to the broker that answered last. This moves on to the next, for when an answer
  // may be stale: a broker that is cut off from the controller would repeat it for ever.
  void prefer_another_broker();

 private:
  template <typename Request>
  struct Question {
    Request request;
    Patience patience;
    Instant deadline;
    Callback<Result<typename Request::Response>> done;
    std::size_t failures = 0;
  };

  template <typename Request>
  void attempt(Question<Request> question) {
    Request request = question.request;
    const Duration timeout =
        std::min(question.patience.per_attempt, question.deadline - loop_.now());
    auto on_answer = [this, asked = preferred_, question = std::move(question)](
                         Answered<typename Request::Response> response) mutable {
      if (response) return question.done(std::move(*response));
      if (asked == preferred_) prefer_another_broker();
      const Unanswered& fault = response.error();
      if ((fault.may_have_arrived && !question.patience.resend) ||
          fault.error.code == std::errc::not_supported ||
          fault.error.code == std::errc::permission_denied ||
          loop_.now() + 2 * options_.retry_backoff >= question.deadline) {
        return question.done(std::unexpected(fault.error));
      }
      const bool tried_all = ++question.failures % addresses_.size() == 0;
      after(tried_all ? options_.retry_backoff : Duration{},
            [this, question = std::move(question)]() mutable { attempt(std::move(question)); });
    };
    pool_.to(addresses_[preferred_]).send(std::move(request), timeout, std::move(on_answer));
  }

  void after(Duration delay, Task task);
  void learn_brokers(const MetadataResponse& metadata);

  Loop& loop_;
  ClientOptions options_;
  BrokerPool pool_;
  std::map<NodeId, Endpoint> brokers_;
  std::vector<Endpoint> addresses_;  // The bootstrap list, and then all others that were learned.
  std::size_t preferred_ = 0;
  std::list<std::optional<Timer>> backoffs_;
};

}  // namespace paceline
