#include "protocol/offset_commit.h"

#include "api/group_call.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const OffsetCommitRequest& request, const Exchange& exchange) {
  const auto shared = std::make_shared<const OffsetCommitRequest>(request);
  ask_group<OffsetCommitResponse>(
      context, request.group,
      [shared, version = exchange.version()](GroupTable& table,
                                             Answer<OffsetCommitResponse> answer) {
        table.commit(*shared, version, std::move(answer));
      },
      [exchange, shared](const Refusable<OffsetCommitResponse>& outcome) {
        if (outcome) return exchange.reply(*outcome);
        OffsetCommitResponse response;
        for (const auto& topic : shared->topics) {
          response.topics.push_back({topic.name, topic.id});
          for (const auto& partition : topic.partitions)
            response.topics.back().partitions.push_back({partition.index, outcome.error().code});
        }
        exchange.reply(response);
      });
}

}  // namespace paceline
