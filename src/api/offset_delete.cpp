#include "protocol/offset_delete.h"

#include "api/group_call.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const OffsetDeleteRequest& request, const Exchange& exchange) {
  relay_to_group<OffsetDeleteResponse>(
      context, exchange, request.group,
      [request](GroupTable& table, Answer<OffsetDeleteResponse> answer) {
        table.delete_offsets(request, std::move(answer));
      });
}

}  // namespace paceline
