#pragma once

#include "controller/messages.h"
#include "metadata/image.h"
#include "storage/data_directories.h"

namespace paceline {

// Applies committed metadata to a node's image, and returns the delta. It first binds the node's
// directories to the cluster, so no record is ever stored in a directory that does not say whose it
// is. After a failure the node must stop.
Result<std::shared_ptr<const MetadataDelta>> apply_update(Image& image,
                                                          const MetadataUpdate& update,
                                                          DataDirectories& directories);

}  // namespace paceline
