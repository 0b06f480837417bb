#pragma once

#include "client/group_member.h"
#include "protocol/consumer_group_heartbeat.h"
#include "sim/check/group_history.h"
#include "sim/run/client_process.h"

namespace paceline::sim {

inline constexpr std::string_view group_name = "workers";

// One life of a consumer, which commits an offset for one of its partitions every so often and
// tells the history. It reads no records.
class GroupConsumer {
 public:
  virtual ~GroupConsumer() = default;

  static std::unique_ptr<GroupConsumer> start(Stage& stage, GroupHistory& history,
                                              std::size_t seat);

  // Afterwards it only waits to be destroyed.
  virtual void leave() = 0;

 protected:
  GroupConsumer(Stage& stage, GroupHistory& history, std::size_t seat);

  void hold(std::int32_t epoch, std::vector<std::int32_t> partitions);
  virtual void commit(std::int32_t partition, Offset offset, Callback<bool> done) = 0;
  std::optional<std::string> instance() const;
  const std::string& topic() const { return stage.plan.keyed_topic->name; }

  Stage& stage;
  const GroupPlan& plan;
  ClientProcess client;

 private:
  void commit_one();

  GroupHistory& history_;
  GroupHistory::Holder holder_;
  std::vector<std::int32_t> partitions_;
  Timer next_commit_;
};

}  // namespace paceline::sim
