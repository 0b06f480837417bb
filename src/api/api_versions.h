#pragma once

#include "api/api_context.h"
#include "protocol/api_versions.h"

namespace paceline {

// For a version that we do not speak, the answer must be sent in version 0.
ApiVersionsResponse list_versions(const ApiContext& context, const ApiVersionsRequest& request,
                                  std::int16_t version);

}  // namespace paceline
