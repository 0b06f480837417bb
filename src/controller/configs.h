#pragma once

#include "controller/draft.h"
#include "protocol/alter_configs.h"
#include "protocol/incremental_alter_configs.h"

namespace paceline {

// The value as it is to be stored, for a topic or for all brokers.
Refusable<std::string> check_live_setting(ResourceType type, std::string_view name,
                                          std::string_view value);

// Of a topic's settings, each of which is valid alone.
Refusable<> check_together(const Image& image, const Topic& topic);

AlterConfigsResponse decide(Draft& draft, const AlterConfigsRequest& request);
IncrementalAlterConfigsResponse decide(Draft& draft, const IncrementalAlterConfigsRequest& request);

}  // namespace paceline
