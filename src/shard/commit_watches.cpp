#include "shard/commit_watches.h"

namespace paceline {

void CommitWatches::watch(Ticket ticket, const std::vector<Sighting>& sightings, Task wake) {
  Watch& watch = watches_.try_emplace(ticket, std::move(wake)).first->second;
  for (const Sighting& seen : sightings) {
    Replica* replica = find_replica(replicas_, seen.partition);
    if (replica == nullptr || replica->leader_epoch() != seen.leader_epoch ||
        replica->high_watermark() != seen.high_watermark) {
      return watch.on_replica_event(ReplicaEvent::committed);
    }
    watch.observe(*replica);
  }
}

CommitWatches::Watch::~Watch() {
  for (const auto& [replica, role] : roles_) {
    if (!role.expired()) replica->remove_observer(*this);
  }
}

void CommitWatches::Watch::observe(Replica& replica) {
  replica.add_observer(*this);
  roles_.emplace_back(&replica, replica.role());
}

void CommitWatches::Watch::on_replica_event(ReplicaEvent event) {
  if (wake_ && (event == ReplicaEvent::committed || event == ReplicaEvent::role_ended))
    std::exchange(wake_, nullptr)();
}

}  // namespace paceline
