#pragma once

#include "shard/shard.h"

namespace paceline {

// What a broker's heartbeats say about its ability to do its work.
struct BrokerVitals {
  Duration stalled_for{};  // Zero until it reaches the handover timeout.
  std::vector<NodeId> unreachable_leaders;
};

// Takes each shard's pulse from the control loop, since a shard that is stuck in a system call
// cannot speak for itself.
class ShardWatch {
 public:
  ShardWatch(Loop& control, Logger& logger, const NodeSettings& settings,
             const std::vector<Shard*>& shards, std::function<void(BrokerVitals)> publish);

 private:
  struct Watched {
    Shard* shard;
    bool is_asked = false;
    int missed = 0;  // Counted in pulses, so that a pause of the whole process is no stall.
    ShardVitals vitals;
  };

  void pulse();
  void publish();

  Loop& control_;
  Logger& logger_;
  const Duration timeout_;
  const Duration interval_;
  std::vector<Watched> shards_;
  std::function<void(BrokerVitals)> publish_;
  bool was_stalled_ = false;
  Timer pulse_;
};

}  // namespace paceline
