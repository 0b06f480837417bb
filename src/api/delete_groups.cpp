#include "protocol/delete_groups.h"

#include "api/group_call.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const DeleteGroupsRequest& request, const Exchange& exchange) {
  using Deleted = DeleteGroupsResponse::Group;
  reply_for_each_group<DeleteGroupsResponse>(
      exchange, request.groups, [&](const std::string& id, Callback<Deleted> done) {
        ask_group<void>(
            context, id,
            [id](GroupTable& table, Answer<void> answer) {
              table.delete_group(id, std::move(answer));
            },
            [done = std::move(done)](const Refusable<>& outcome) mutable {
              done(outcome ? Deleted{} : refused_entry<Deleted>(outcome.error()));
            });
      });
}

}  // namespace paceline
