#include "protocol/describe_quorum.h"

#include "api/forward.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const DescribeQuorumRequest& request, const Exchange& exchange) {
  const bool names_the_log =
      request.topics.size() == 1 && request.topics[0].name == "__cluster_metadata" &&
      request.topics[0].partitions.size() == 1 && request.topics[0].partitions[0].index == 0;
  if (!names_the_log) {
    DescribeQuorumResponse response;
    for (const auto& topic : request.topics) {
      response.topics.push_back({topic.name});
      for (const auto& [index] : topic.partitions) {
        response.topics.back().partitions.push_back({index, ErrorCode::unknown_topic_or_partition,
                                                     "Only __cluster_metadata-0 has a quorum."});
      }
    }
    return exchange.reply(response);
  }
  context.controller.call(
      context.loop(), request, call_timeout(0),
      [exchange, name = request.topics[0].name](std::optional<DescribeQuorumResponse> response) {
        if (!response)
          return exchange.reply(DescribeQuorumResponse{
              ErrorCode::request_timed_out, "No controller is active and within reach."});
        for (auto& topic : response->topics) topic.name = name;
        exchange.reply(*response);
      });
}

}  // namespace paceline
