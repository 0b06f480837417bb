#pragma once

#include "coordinator/answer.h"
#include "coordinator/state_entry.h"
#include "shard/replica.h"

namespace paceline {

// Runs the table of one partition of an internal topic for one leader epoch: it loads the table
// from the log, appends its entries, and tells it of commits and of the time.
template <typename Table>
class Coordinator final : private ReplicaObserver {
 public:
  // Gets the table, or else the reason why this broker cannot speak for it.
  using Call = Callback<Refusable<Table*>>;
  struct Handlers {
    Task on_end;  // Destroys the coordinator.
    // Optional. It gets null when the table has been given up, to be loaded again.
    Callback<Table*> on_advance;
  };

  Coordinator(ShardContext& context, typename Table::World& world, Replica& replica,
              Handlers handlers);
  ~Coordinator() override;

  // At once, or else after a short wait for the loading to finish.
  void call(Call call);
  const Table* loaded_table() const { return table_ && !loading_at_ ? &*table_ : nullptr; }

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
  typename Table::World& world_;
  Replica& replica_;
  std::weak_ptr<const void> role_;
  Handlers handlers_;

  std::optional<Table> table_;
  std::optional<Offset> loading_at_;
  std::optional<Instant> blocked_since_;
  std::vector<Call> waiting_;

  EndOfTurn advance_soon_;
  Timer wake_;
  Timer read_again_;
  Timer stop_waiting_;
  Lifetime lifetime_;
};

}  // namespace paceline
