#include "node/apply_update.h"

#include "metadata/checked_apply.h"
#include "protocol/reader.h"

namespace paceline {

Result<std::shared_ptr<const MetadataDelta>> apply_update(Image& image,
                                                          const MetadataUpdate& update,
                                                          DataDirectories& directories) {
  auto delta = decode<MetadataDelta>(update.delta);
  if (!delta)
    return failure("metadata entry {} cannot be read: {}", update.index, delta.error().message);
  if (const auto& cluster = delta->cluster; cluster && !cluster->id.empty()) {
    if (cluster->format_level > supported_format_level) {
      return failure("the cluster uses format {}, and this release reads up to {}",
                     cluster->format_level, supported_format_level);
    }
    TRY(directories.join(cluster->id, cluster->format_level));
  }
  auto next = checked_apply(update.is_snapshot ? Image{} : image, *delta, update.index);
  if (!next)
    return failure("metadata entry {} cannot be used: {}", update.index, next.error().message);
  image = std::move(*next);
  return std::make_shared<const MetadataDelta>(std::move(*delta));
}

}  // namespace paceline
