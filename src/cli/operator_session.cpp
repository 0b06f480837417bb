#include "cli/operator_session.h"

#include "admin/wording.h"

namespace paceline {

Result<std::unique_ptr<OperatorSession>> OperatorSession::open(EpollLoop& loop,
                                                               const OperatorOptions& options) {
  const ClientSetup setup = TRY(load_client_setup(options.bootstrap));
  auto session = std::make_unique<OperatorSession>(loop, setup, options.json);
  TRY(session->client_.fetch_brokers());
  const auto answer = session->client_.query(StatusCollector::request_for_image(),
                                             {.total = 8s, .per_attempt = 4s});
  if (!answer && answer.error().code == std::errc::not_supported)
    return failure("this command needs a Paceline broker of this release or later: {}",
                   answer.error().message);
  if (!answer) return std::unexpected(answer.error());
  TRY(session->collector_.learn_from(*answer));
  return session;
}

Result<ClusterStatus> OperatorSession::survey(ClusterSurvey survey) {
  auto status = client_.wait_for<Result<ClusterStatus>>(
      [&](auto done) { collector_.collect(std::move(survey), done); });
  if (status && status->is_stale())
    return failure("no broker answers at the address that it advertises");
  return status;
}

Result<ClusterStatus> OperatorSession::current_survey(ClusterSurvey survey) {
  ClusterStatus status = TRY(this->survey(std::move(survey)));
  TRY(check_current(status));
  return status;
}

void OperatorSession::say(std::string_view text) const {
  if (prints_json_) return;
  write_output(text);
  std::ignore = flush_output();  // A failure is kept for the last flush to report.
}

void OperatorSession::report(const Json& json) const {
  if (prints_json_) write_output(json_text(json) + "\n");
}

std::string first_lines_of(const std::string& text, std::size_t most) {
  const auto lines = static_cast<std::size_t>(std::ranges::count(text, '\n'));
  if (lines <= most) return text;
  std::size_t end = 0;
  for (std::size_t line = 0; line < most; ++line) end = text.find('\n', end) + 1;
  return fmt::format("{}... and {} more; --json lists all\n", text.substr(0, end),
                     with_commas(static_cast<std::int64_t>(lines - most)));
}

}  // namespace paceline
