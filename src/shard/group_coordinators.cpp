#include "shard/group_coordinators.h"

#include "base/ranges.h"

namespace paceline {

GroupCoordinators::GroupCoordinators(ShardContext& context, std::uint64_t random_seed)
    : context_(context),
      world_{context.image, GroupSettings{context.settings.layers()}, Random{random_seed},
             context.settings.layers().size("group.state.max.bytes.per.shard")} {}

void GroupCoordinators::begin(Replica& replica) {
  coordinators_.try_emplace(
      replica.id(), context_, world_, replica,
      Coordinator<GroupTable>::Handlers{[this, id = replica.id()] { coordinators_.erase(id); }});
}

void GroupCoordinators::on_metadata(const ImageUpdate& update) {
  const bool has_removals = !update.delta || !update.delta->removed_topics.empty();
  if (has_removals || !update.delta->topics.empty()) ++world_.topics_version;
  if (!has_removals) return;
  for (auto& [id, coordinator] : coordinators_) {
    // One that is still loading looks for itself afterwards.
    coordinator.call([](const Refusable<GroupTable*>& table) {
      if (table) (*table)->on_topics_deleted();
    });
  }
}

void GroupCoordinators::call(PartitionId partition, GroupCall call) {
  auto* coordinator = find_in(coordinators_, partition);
  if (coordinator == nullptr) return call(refusal(ErrorCode::not_coordinator));
  coordinator->call(std::move(call));
}

std::vector<GroupStatus> GroupCoordinators::inspect() const {
  std::vector<GroupStatus> groups;
  for (const auto& [id, coordinator] : coordinators_) {
    if (const GroupTable* table = coordinator.loaded_table()) table->inspect(groups);
  }
  return groups;
}

void GroupCoordinators::list(Callback<ListGroupsResponse> done) {
  const auto response = std::make_shared<ListGroupsResponse>();
  const Join all([response, done = std::move(done)]() mutable { done(std::move(*response)); });
  for (auto& [id, coordinator] : coordinators_) {
    coordinator.call(
        [response, finished = all.branch()](const Refusable<GroupTable*>& table) mutable {
          if (table) {
            std::ranges::move((*table)->list(), std::back_inserter(response->groups));
          } else if (table.error().code != ErrorCode::not_coordinator) {
            response->error = table.error().code;
          }
          finished();
        });
  }
  all.seal();
}

}  // namespace paceline
