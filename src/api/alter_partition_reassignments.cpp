#include "protocol/alter_partition_reassignments.h"

#include "api/forward.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const AlterPartitionReassignmentsRequest& request,
            const Exchange& exchange) {
  AlterPartitionReassignmentsResponse late;
  set_refusal(late, controller_timeout());
  forward(context, request, exchange, call_timeout(request.timeout_ms), late);
}

}  // namespace paceline
