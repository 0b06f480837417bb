#pragma once

#include "client/cluster_client.h"
#include "protocol/find_coordinator.h"
#include "protocol/offset_commit.h"
#include "protocol/offset_fetch.h"

namespace paceline {

// Whether the request may succeed if it is sent again, to whichever broker then has the group.
bool is_coordinator_trouble(ErrorCode code);

// Sends requests to the broker that coordinates one group or transactional id, in the order given.
// It has connections of its own, because a JoinGroup holds one up for as long as the rebalance
// lasts. Callbacks may destroy the client.
class CoordinatorClient {
 public:
  CoordinatorClient(ClusterClient& cluster, std::string group,
                    CoordinatorType type = CoordinatorType::group);

  const std::string& group() const { return group_; }

  // Once the coordinator has been found, and until it is forgotten.
  std::optional<NodeId> node() const { return known_ ? std::optional{known_->node} : std::nullopt; }

  // Sends the request at most once. The timeout includes the search for the coordinator. A failure
  // that would only be repeated has the code std::errc::not_supported.
  template <typename Request>
  void send(Request request, Duration timeout, Callback<Answered<typename Request::Response>> done,
            std::int16_t version = newest_version<Request>()) {
    const Instant deadline = cluster_.loop().now() + timeout;
    auto proceed = [this, deadline, version, request = std::move(request),
                    done = std::move(done)](Result<Endpoint> coordinator) mutable {
      if (!coordinator) return done(std::unexpected(Unanswered{coordinator.error()}));
      auto on_answer =
          [this, done = std::move(done)](Answered<typename Request::Response> response) mutable {
            if (!response) forget();
            done(std::move(response));
          };
      pool_->to(*coordinator)
          .send(std::move(request), deadline - cluster_.loop().now(), std::move(on_answer),
                version);
    };
    if (known_) return proceed(known_->endpoint);
    wait_for_coordinator({deadline, std::move(proceed)});
  }

  // For when a response shows coordinator trouble. Searches are spaced by the retry backoff, so the
  // caller may send again at once.
  void forget() { known_.reset(); }

  // Drops every outstanding request, without its callback.
  void abandon_requests();

 private:
  struct Location {
    NodeId node;
    Endpoint endpoint;
  };
  struct Waiter {
    Instant deadline;
    Callback<Result<Endpoint>> proceed;
  };

  // Version 10 of these two names topics by id, which callers would have to look up.
  template <typename Request>
  static constexpr std::int16_t newest_version() {
    constexpr bool about_offsets =
        std::same_as<Request, OffsetCommitRequest> || std::same_as<Request, OffsetFetchRequest>;
    return about_offsets ? 9 : Request::api.max_version;
  }

  void wait_for_coordinator(Waiter waiter);
  void search_soon();
  void search();
  Result<Location> read_location(const Result<FindCoordinatorResponse>& response) const;
  void fail_waiters_due_by(Instant deadline);

  ClusterClient& cluster_;
  std::string group_;
  CoordinatorType type_;
  std::optional<BrokerPool> pool_;  // Never null: optional so that it can be replaced.

  std::optional<Location> known_;
  std::deque<Waiter> waiters_;  // Empty while the coordinator is known.
  bool searching_ = false;
  std::optional<Instant> last_search_;
  Error last_fault_{"no broker has answered yet"};

  Timer next_search_;
  Timer next_deadline_;
  Lifetime lifetime_;
};

}  // namespace paceline
