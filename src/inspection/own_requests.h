#pragma once

#include "inspection/digest_log.h"
#include "inspection/inspect_broker.h"
#include "metadata/operator_calls.h"

namespace paceline {

// As `for_each_served_request`, for the requests that only Paceline's own tools send.
template <typename Visit>
void for_each_own_request(Visit visit) {
  const auto each = [&]<typename... Requests>() { (visit.template operator()<Requests>(), ...); };
  each.template operator()<InspectBrokerRequest, DigestLogRequest, SetDrainedRequest,
                           StartOperationRequest, CancelOperationRequest, ForceElectionRequest>();
}

}  // namespace paceline
