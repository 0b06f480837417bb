#pragma once

#include "coordinator/group_table.h"
#include "shard/coordinator.h"
#include "shard/replica_table.h"

namespace paceline {

using GroupCall = Coordinator<GroupTable>::Call;

// A coordinator for each partition of __consumer_offsets that a shard leads.
class GroupCoordinators {
 public:
  GroupCoordinators(ShardContext& context, std::uint64_t random_seed);

  void begin(Replica& replica);
  void on_metadata(const ImageUpdate& update);

  void call(PartitionId partition, GroupCall call);

  // Whatever could be listed, with an error if some partition could not.
  void list(Callback<ListGroupsResponse> done);
  // Leaves out the groups that are still being loaded.
  std::vector<GroupStatus> inspect() const;

 private:
  ShardContext& context_;
  GroupWorld world_;
  std::map<PartitionId, Coordinator<GroupTable>> coordinators_;
};

}  // namespace paceline
