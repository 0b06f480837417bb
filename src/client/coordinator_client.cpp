#include "client/coordinator_client.h"

#include "base/text.h"

namespace paceline {

bool is_coordinator_trouble(ErrorCode code) {
  return code == ErrorCode::not_coordinator || code == ErrorCode::coordinator_not_available ||
         code == ErrorCode::coordinator_load_in_progress || code == ErrorCode::request_timed_out;
}

CoordinatorClient::CoordinatorClient(ClusterClient& cluster, std::string group,
                                     CoordinatorType type)
    : cluster_(cluster),
      group_(std::move(group)),
      type_(type),
      next_search_(cluster.loop(), [this] { search(); }),
      next_deadline_(cluster.loop(), [this] { fail_waiters_due_by(cluster_.loop().now()); }) {
  abandon_requests();
}

void CoordinatorClient::abandon_requests() {
  waiters_.clear();
  pool_.emplace(cluster_.loop(), cluster_.options(), [this] { forget(); });
}

void CoordinatorClient::wait_for_coordinator(Waiter waiter) {
  next_deadline_.arm_by(waiter.deadline);
  waiters_.push_back(std::move(waiter));
  search_soon();
}

void CoordinatorClient::search_soon() {
  if (searching_ || waiters_.empty()) return;
  const Instant now = cluster_.loop().now();
  next_search_.arm_by(last_search_ ? std::max(now, *last_search_ + cluster_.options().retry_backoff)
                                   : now);
}

void CoordinatorClient::search() {
  if (last_search_) cluster_.prefer_another_broker();
  last_search_ = cluster_.loop().now();
  searching_ = true;
  auto on_answer = [this](const Result<FindCoordinatorResponse>& response) {
    searching_ = false;
    const auto location = read_location(response);
    if (location) {
      known_ = *location;
      for (Waiter& waiter : std::exchange(waiters_, {})) waiter.proceed(location->endpoint);
      return;
    }
    last_fault_ = location.error();
    if (last_fault_.code == std::errc::not_supported) return fail_waiters_due_by(Instant::max());
    search_soon();
  };
  cluster_.ask(FindCoordinatorRequest{.type = type_, .keys = {group_}},
               {.total = 3s, .per_attempt = 1s}, lifetime_.guard(on_answer));
}

Result<CoordinatorClient::Location> CoordinatorClient::read_location(
    const Result<FindCoordinatorResponse>& response) const {
  if (!response) return std::unexpected(response.error());
  if (response->coordinators.size() != 1) {
    return std::unexpected(
        Error{"the FindCoordinator response lacks the group", std::errc::not_supported});
  }
  const auto& found = response->coordinators.front();
  if (found.error == ErrorCode::none && found.node) {
    return Location{*found.node, {found.host, static_cast<std::uint16_t>(found.port)}};
  }
  const bool passing =
      is_coordinator_trouble(found.error) || found.error == ErrorCode::unknown_server_error;
  return std::unexpected(
      Error{name_of(found.error), passing ? std::errc{} : std::errc::not_supported});
}

void CoordinatorClient::fail_waiters_due_by(Instant deadline) {
  std::vector<Waiter> due;
  for (Waiter& waiter : std::exchange(waiters_, {})) {
    if (waiter.deadline <= deadline) {
      due.push_back(std::move(waiter));
    } else {
      next_deadline_.arm_by(waiter.deadline);
      waiters_.push_back(std::move(waiter));
    }
  }
  const Error error{fmt::format("cannot find the coordinator of group {}: {}", quoted(group_),
                                last_fault_.message),
                    last_fault_.code};
  const auto alive = lifetime_.watch();
  for (Waiter& waiter : due) {
    if (!alive.expired()) waiter.proceed(std::unexpected(error));
  }
}

}  // namespace paceline
