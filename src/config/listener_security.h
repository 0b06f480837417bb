#pragma once

#include "config/node_settings.h"

namespace paceline {

// Fills in how each listener is secured, and how this node reaches the others.
Result<> parse_security(NodeSettings& node, const Properties& given);

}  // namespace paceline
