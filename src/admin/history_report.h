#pragma once

#include "admin/page.h"
#include "metadata/image.h"

namespace paceline {

// Newest first. Without a topic, those of all; without an index, those of all its partitions.
std::vector<const HistoryEvent*> events_of(const Image& image, const Topic* topic,
                                           std::optional<std::int32_t> index);

Json history_report(const Image& image, const std::vector<const HistoryEvent*>& events, Page page);

}  // namespace paceline
