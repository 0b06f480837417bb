#pragma once

#include "base/ranges.h"
#include "cli/client_setup.h"
#include "client/cluster_client.h"
#include "platform/epoll_loop.h"

namespace paceline {

// The server's own words where it gave any, and the code's name.
Result<> check_response(ErrorCode code, const std::optional<std::string>& message = {});

// Lets a command ask one thing after another: each call runs the loop until it has the answer.
class BlockingClient {
 public:
  BlockingClient(EpollLoop& loop, ClientSetup setup)
      : loop_(loop), cluster_(loop, std::move(setup.servers), std::move(setup.options)) {}

  ClusterClient& cluster() { return cluster_; }

  // These give up within seconds, so a command begins with one of them.
  Result<MetadataResponse> fetch_metadata(MetadataRequest request);
  Result<MetadataResponse> fetch_all_topics();
  Result<MetadataResponse> fetch_brokers();

  // Allows a moment for a new topic to become known.
  Result<MetadataResponse::Topic> await_topic(const std::string& name, bool auto_create);

  template <typename Request>
  Result<typename Request::Response> query(Request request,
                                           Patience patience = {.total = 15s, .per_attempt = 5s}) {
    return ask(std::move(request), patience);
  }

  // Sent at most once: a second CreateTopics would report the first one's topic as a conflict.
  template <typename Request>
  Result<typename Request::Response> change(Request request) {
    if constexpr (requires { request.timeout_ms; }) request.timeout_ms = to_millis(change_timeout);
    const Duration limit = change_timeout + 2s;
    return ask(std::move(request), {.total = limit, .per_attempt = limit, .resend = false});
  }

  // For what no other broker knows, such as its own settings.
  template <typename Request>
  Result<typename Request::Response> ask_broker(NodeId broker, Request request,
                                                Duration timeout = change_timeout) {
    const Endpoint* endpoint = find_in(cluster_.brokers(), broker);
    if (endpoint == nullptr) return failure("broker {} does not exist or is down", broker);
    auto response = wait_for<Answered<typename Request::Response>>([&](auto done) {
      cluster_.connection_to(*endpoint).send(std::move(request), timeout, done);
    });
    if (!response) return std::unexpected(response.error().error);
    return std::move(*response);
  }

  // `begin` gets the callback that ends the wait.
  template <typename Answer, typename Begin>
  Answer wait_for(Begin begin) {
    std::optional<Answer> answer;
    // Posted, because the loop's clock stands still while it is not running.
    loop_.post([&] {
      begin([&](Answer value) {
        answer = std::move(value);
        loop_.stop();
      });
    });
    loop_.run();
    return std::move(*answer);
  }

  void pause(Duration delay);
  Instant now();

 private:
  static constexpr Duration change_timeout = 30s;

  template <typename Request>
  Result<typename Request::Response> ask(Request request, Patience patience) {
    return wait_for<Result<typename Request::Response>>(
        [&](auto done) { cluster_.ask(std::move(request), patience, done); });
  }

  EpollLoop& loop_;
  ClusterClient cluster_;
};

}  // namespace paceline
