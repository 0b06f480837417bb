#include "protocol/consumer_group_describe.h"

#include "api/cluster_view.h"
#include "api/group_call.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const ConsumerGroupDescribeRequest& request,
            const Exchange& exchange) {
  using Described = ConsumerGroupDescribeResponse::Group;
  reply_for_each_group<ConsumerGroupDescribeResponse>(
      exchange, request.groups, [&](const std::string& id, Callback<Described> done) {
        if (id.empty()) return done({.error = ErrorCode::invalid_group_id});
        ask_group<Described>(
            context, id,
            [id](GroupTable& table, Answer<Described> answer) {
              table.describe_consumer(id, std::move(answer));
            },
            [with_operations = request.include_operations,
             done = std::move(done)](Refusable<Described> outcome) mutable {
              if (!outcome) return done(refused_entry<Described>(outcome.error()));
              if (with_operations) outcome->authorized_operations = all_group_operations;
              done(std::move(*outcome));
            });
      });
}

}  // namespace paceline
