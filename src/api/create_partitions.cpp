#include "protocol/create_partitions.h"
#include "api/forward.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const CreatePartitionsRequest& request, const Exchange& exchange) {
  forward(context, request, exchange, call_timeout(request.timeout_ms),
          timed_out<CreatePartitionsResponse>(request));
}

}  // namespace paceline
