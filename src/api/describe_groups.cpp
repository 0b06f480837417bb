#include "protocol/describe_groups.h"

#include "api/cluster_view.h"
#include "api/group_call.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const DescribeGroupsRequest& request, const Exchange& exchange) {
  using Described = DescribeGroupsResponse::Group;
  const auto finish = [version = exchange.version(),
                       with_operations = request.include_operations](Refusable<Described> outcome) {
    Described group = outcome ? std::move(*outcome) : refused_entry<Described>(outcome.error());
    if (group.error == ErrorCode::group_id_not_found) {
      group.state = "Dead";
      if (version < 6) group.error = ErrorCode::none;
    }
    if (with_operations && group.error == ErrorCode::none)
      group.authorized_operations = all_group_operations;
    return group;
  };
  reply_for_each_group<DescribeGroupsResponse>(
      exchange, request.groups, [&](const std::string& id, Callback<Described> done) {
        ask_group<Described>(
            context, id,
            [id](GroupTable& table, Answer<Described> answer) {
              table.describe_classic(id, std::move(answer));
            },
            [finish, done = std::move(done)](Refusable<Described> outcome) mutable {
              done(finish(std::move(outcome)));
            });
      });
}

}  // namespace paceline
