#pragma once

#include "base/text.h"
#include "cli/blocking_client.h"
#include "client/coordinator_client.h"
#include "client/group_offsets.h"

namespace paceline {

// Puts a command's questions to coordinators and leaders, and asks again while they move or load.
class GroupAdmin {
 public:
  GroupAdmin(BlockingClient& client, Duration timeout) : client_(client), timeout_(timeout) {}

  BlockingClient& client() { return client_; }

  // Repeats `attempt` until it succeeds or the time is up. It is told how much time is left.
  template <typename Attempt>
  std::invoke_result_t<Attempt, Duration> persist(Attempt attempt) {
    const Instant deadline = client_.now() + timeout_;
    for (Duration left = timeout_;;) {
      auto result = attempt(left);
      if (result || result.error().code == std::errc::not_supported) return result;
      client_.pause(retry_pause);
      left = deadline - client_.now();
      if (left < retry_pause) return result;
    }
  }

  // `error_of` finds the response's error code. Any but coordinator trouble is left to the caller.
  template <typename Request, typename ErrorOf>
  Result<typename Request::Response> ask(const std::string& group, const Request& request,
                                         ErrorOf error_of) {
    using Response = typename Request::Response;
    CoordinatorClient& coordinator = coordinator_of(group);
    return persist([&](Duration left) -> Result<Response> {
      auto response = client_.wait_for<Answered<Response>>(
          [&](auto done) { coordinator.send(request, std::min(left, longest_attempt), done); });
      if (!response) return std::unexpected(response.error().error);
      const ErrorCode code = error_of(*response);
      if (!is_coordinator_trouble(code)) return std::move(*response);
      coordinator.forget();
      return failure("the coordinator of group {} answered {}", quoted(group), name_of(code));
    });
  }

  // For a request about a list of groups. Returns the response's entry for this one.
  template <typename Request>
  Result<typename Request::Response::Group> ask_about(const std::string& group) {
    auto response = TRY(ask(group, Request{.groups = {group}}, [](const auto& answer) {
      return answer.groups.empty() ? ErrorCode::none : answer.groups.front().error;
    }));
    if (response.groups.empty()) return failure("the broker's response names no group");
    return std::move(response.groups.front());
  }

  Result<OffsetFetchResponse> fetch_committed(const std::string& group);
  Result<> commit(const std::string& group, const NamedOffsets& offsets);

  // Only the last group's is kept, so that many groups do not mean many connections.
  CoordinatorClient& coordinator_of(const std::string& group);

  static constexpr Duration longest_attempt = 10s;

 private:
  static constexpr Duration retry_pause = 100ms;

  BlockingClient& client_;
  Duration timeout_;
  std::optional<CoordinatorClient> coordinator_;
};

// As `check_response`, but names the group, and has plain words for the usual refusals.
Result<> check_group_response(const std::string& group, ErrorCode code);

// One group's failure does not stop the others. Each gets its line, and the last is returned.
Result<> for_each_group(const std::vector<std::string>& groups,
                        const std::function<Result<>(const std::string&)>& action);

}  // namespace paceline
