#include "protocol/incremental_alter_configs.h"
#include "api/forward.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const IncrementalAlterConfigsRequest& request,
            const Exchange& exchange) {
  forward_alteration(context, request, exchange);
}

}  // namespace paceline
