#include "cli/group_admin.h"

#include "platform/terminal.h"

namespace paceline {

CoordinatorClient& GroupAdmin::coordinator_of(const std::string& group) {
  if (!coordinator_ || coordinator_->group() != group) {
    coordinator_.emplace(client_.cluster(), group);
  }
  return *coordinator_;
}

Result<OffsetFetchResponse> GroupAdmin::fetch_committed(const std::string& group) {
  auto response = TRY(ask(group, make_offset_fetch(group, std::nullopt),
                          [](const auto& answer) { return first_error_in(answer); }));
  TRY(check_group_response(group, first_error_in(response)));
  return response;
}

Result<> GroupAdmin::commit(const std::string& group, const NamedOffsets& offsets) {
  const auto response = TRY(ask(group, make_offset_commit(group, offsets),
                                [](const auto& answer) { return first_error_in(answer); }));
  const ErrorCode code = first_error_in(response);
  // A group that has members takes commits only from them.
  return check_group_response(
      group, code == ErrorCode::unknown_member_id ? ErrorCode::non_empty_group : code);
}

Result<> check_group_response(const std::string& group, ErrorCode code) {
  switch (code) {
    case ErrorCode::none:
      return {};
    case ErrorCode::group_id_not_found:
      return failure("group {} does not exist", quoted(group));
    case ErrorCode::non_empty_group:
      return failure("group {} has active members", quoted(group));
    default:
      return failure("the coordinator of group {} answered {}", quoted(group), name_of(code));
  }
}

Result<> for_each_group(const std::vector<std::string>& groups,
                        const std::function<Result<>(const std::string&)>& action) {
  Result<> last_failure;
  for (const std::string& group : groups) {
    Result<> outcome = action(group);
    if (outcome) continue;
    if (!last_failure) write_complaint(last_failure.error().message);
    last_failure = std::move(outcome);
  }
  return last_failure;
}

}  // namespace paceline
