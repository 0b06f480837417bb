#pragma once

#include "base/logger.h"
#include "metadata/image.h"

namespace paceline {

// Says in the active controller's log what a commit changed, and why.
void log_changes(Logger& logger, const Image& before, const Image& after,
                 const MetadataDelta& delta);

}  // namespace paceline
