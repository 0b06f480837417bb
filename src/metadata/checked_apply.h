#pragma once

#include "metadata/image.h"

namespace paceline {

// The image after a delta that came from the network or the disk. It refuses one that would break
// what the image's readers take for granted, such as that a topic has all of its partitions.
Result<Image> checked_apply(Image image, const MetadataDelta& delta, MetadataIndex index);

}  // namespace paceline
