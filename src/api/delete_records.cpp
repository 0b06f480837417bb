#include "protocol/delete_records.h"

#include "api/forward.h"
#include "api/handlers.h"
#include "api/scatter.h"
#include "protocol/internal_topics.h"
#include "protocol/raise_log_starts.h"

namespace paceline {
namespace {

using DeletedFrom = DeleteRecordsResponse::Topic::Partition;
using NewStart = std::pair<PartitionId, Offset>;

bool allows_deletion(const ApiContext& context, const Topic& topic) {
  const std::string_view policy =
      context.image().topic_layers(topic, context.shard().live_settings()).text("cleanup.policy");
  return policy.empty() || policy.contains("delete");
}

// The new start goes into the metadata, so it holds for every replica, present or not, and for
// whichever leads later.
void raise_log_starts(ApiContext& context, const Exchange& exchange,
                      const RaiseLogStartsRequest& request, Duration timeout,
                      DeleteRecordsResponse response) {
  if (request.starts.empty()) return exchange.reply(response);
  context.controller.call(context.loop(), request, timeout,
                          [exchange, count = request.starts.size(), response = std::move(response)](
                              std::optional<RaiseLogStartsResponse> raised) mutable {
                            std::vector<ErrorCode> errors =
                                raised ? std::move(raised->errors) : std::vector<ErrorCode>{};
                            errors.resize(count, ErrorCode::request_timed_out);
                            fill_in(response, errors, [](DeletedFrom& result, ErrorCode error) {
                              if (error != ErrorCode::none)
                                result = {.index = result.index, .error = error};
                            });
                            exchange.reply(response);
                          });
}

}  // namespace

void handle(ApiContext& context, const DeleteRecordsRequest& request, const Exchange& exchange) {
  DeleteRecordsResponse response;
  Scatter<NewStart, OffsetAnswer> checks;
  std::vector<PartitionId> targets;
  for (const auto& wanted : request.topics) {
    const Topic* topic = context.image().find_topic(wanted.name);
    auto& results =
        response.topics.emplace_back(DeleteRecordsResponse::Topic{wanted.name}).partitions;
    for (const auto& [index, offset] : wanted.partitions) {
      DeletedFrom& result = results.emplace_back(DeletedFrom{.index = index});
      const auto target = route(context, topic, index);
      if (!target) {
        result.error = target.error();
      } else if (is_internal(context.image(), *topic)) {
        result.error = ErrorCode::invalid_topic_exception;
      } else if (!allows_deletion(context, *topic)) {
        result.error = ErrorCode::policy_violation;
      } else {
        checks.add(target->shard, {target->partition, offset});
        targets.push_back(target->partition);
      }
    }
  }
  std::move(checks).run_each(
      context,
      [](Shard& shard, const NewStart& start, Callback<OffsetAnswer> done) {
        done(shard.queries().check_new_start(start.first, start.second));
      },
      [&context, exchange, timeout = call_timeout(request.timeout_ms), targets = std::move(targets),
       response = std::move(response)](std::vector<OffsetAnswer> answers) mutable {
        RaiseLogStartsRequest raise;
        auto target = targets.begin();
        fill_in(response, answers, [&](DeletedFrom& result, const OffsetAnswer& answer) {
          result = {result.index, answer.offset, answer.error};
          if (answer.offset)
            raise.starts.push_back({*target, *answer.leader_epoch, *answer.offset});
          ++target;
        });
        raise_log_starts(context, exchange, raise, timeout, std::move(response));
      });
}

}  // namespace paceline
