#pragma once

#include "coordinator/group_table.h"
#include "shard/replica.h"

namespace paceline {

// Gets the table, or else the reason why this broker cannot speak for it.
using GroupCall = Callback<Refusable<GroupTable*>>;

// Runs the groups of one partition of __consumer_offsets for one leader epoch: it loads them from
// the log, appends their entries, and tells them of commits and of the time.
class Coordinator final : private ReplicaObserver {
 public:
  // `on_end` destroys the coordinator.
  Coordinator(ShardContext& context, GroupWorld& world, Replica& replica, Task on_end);
  ~Coordinator() override;

  // At once, or else after a short wait for the loading to finish.
  void call(GroupCall call);
  const GroupTable* loaded_table() const { return table_ && !loading_at_ ? &*table_ : nullptr; }

 private:
  void on_replica_event(ReplicaEvent event) override;
  void begin_loading();
  void read_on();
  void skip_hopeless_damage();
  void replay(Bytes records);
  void refuse_waiters(ErrorCode reason);
  void set_time();
  void advance();
  Result<> append_changes();

  ShardContext& context_;
  GroupWorld& world_;
  Replica& replica_;
  std::weak_ptr<const void> role_;
  Task on_end_;

  std::optional<GroupTable> table_;
  std::optional<Offset> loading_at_;
  std::optional<Instant> blocked_since_;
  std::vector<GroupCall> waiting_;

  EndOfTurn advance_soon_;
  Timer wake_;
  Timer read_again_;
  Timer stop_waiting_;
  Lifetime lifetime_;
};

}  // namespace paceline
