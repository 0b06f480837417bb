#include "protocol/elect_leaders.h"
#include "api/forward.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const ElectLeadersRequest& request, const Exchange& exchange) {
  ElectLeadersResponse late{.error = ErrorCode::request_timed_out};
  // Version 0 has no error of its own.
  for (const auto& wanted : request.topics.value_or(std::vector<ElectLeadersRequest::Topic>{})) {
    late.topics.push_back({wanted.name});
    for (const std::int32_t index : wanted.partitions)
      late.topics.back().partitions.push_back({index, late.error});
  }
  forward(context, request, exchange, call_timeout(request.timeout_ms), std::move(late));
}

}  // namespace paceline
