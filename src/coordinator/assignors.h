#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/uuid.h"

namespace paceline {

using PartitionSet = std::set<PartitionId>;

struct Subscriber {
  std::vector<Uuid> topics;  // Each once.
  PartitionSet share;        // What it had, and afterwards what it gets.
};

using PartitionCounts = std::map<Uuid, std::int32_t>;

// Evens out the number of partitions as far as subscriptions allow, and moves few.
void assign_uniformly(const PartitionCounts& topics, std::vector<Subscriber>& members);

// Cuts each topic into consecutive ranges, in the order of `members`. Topics of the same size and
// with the same subscribers are therefore cut alike, which joins depend on.
void assign_ranges(const PartitionCounts& topics, std::vector<Subscriber>& members);

}  // namespace paceline
