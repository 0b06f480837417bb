#pragma once

#include "admin/json.h"
#include "admin/status_collector.h"
#include "cli/blocking_client.h"
#include "platform/terminal.h"

namespace paceline {

struct OperatorOptions {
  Bootstrap bootstrap;
  bool json = false;
};

// What the commands that look at or change a whole cluster have in common.
class OperatorSession {
 public:
  // It fails within seconds if no broker can be reached.
  static Result<std::unique_ptr<OperatorSession>> open(EpollLoop& loop,
                                                       const OperatorOptions& options);
  OperatorSession(EpollLoop& loop, const ClientSetup& setup, bool prints_json)
      : client_(loop, setup),
        collector_(loop, setup.options.connector),
        prints_json_(prints_json) {}

  BlockingClient& client() { return client_; }

  // It fails if no broker answers, since an old image could mislead.
  Result<ClusterStatus> survey(ClusterSurvey survey);
  // For deciding: it also fails if the newest metadata could not be had.
  Result<ClusterStatus> current_survey(ClusterSurvey survey);

  // For the requests that may be sent twice. It outlasts a change of controller.
  template <typename Request>
  Result<> tell_controller(const Request& request) {
    const Instant deadline = client_.now() + 8s;
    for (;;) {
      const auto response = TRY(client_.query(request, {.total = 15s, .per_attempt = 15s}));
      if (response.error != ErrorCode::request_timed_out || client_.now() > deadline)
        return check_response(response.error, response.message);
      client_.cluster().prefer_another_broker();
      client_.pause(100ms);
    }
  }

  // Each of these prints only in its own mode.
  void say(std::string_view text) const;
  void report(const Json& json) const;

 private:
  BlockingClient client_;
  StatusCollector collector_;
  bool prints_json_;
};

// The first of many lines, and then a line that counts the rest.
std::string first_lines_of(const std::string& text, std::size_t most);

}  // namespace paceline
