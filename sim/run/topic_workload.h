#pragma once

#include <list>

#include "sim/run/admin.h"
#include "sim/run/cluster.h"
#include "sim/run/in_sync_watch.h"
#include "sim/run/topic_reader.h"
#include "sim/run/topic_writer.h"

namespace paceline::sim {

// Creates one topic, keeps its clients running, and in the end audits it.
class TopicWorkload {
 public:
  TopicWorkload(Stage& stage, Cluster& cluster, Admin& admin, const TopicPlan& plan);

  // Called every so often, from outside every process.
  void advance();
  // Called far more often, just after the cluster has been observed.
  void observe();

  const TopicPlan& plan() const { return plan_; }
  // The greatest offset that the partition has promised to keep, if it is this topic's.
  std::optional<Offset> last_promised(PartitionId partition) const;

  void recreate();
  void restart_clients();
  void change_min_isr();
  void read_from_start();
  void flood_with_producers();
  void delete_records();
  void lift_retention() { admin_.lift_retention(plan_.name); }
  void expect_move(std::int32_t partition, const std::vector<NodeId>& target);
  void expect_forced_election(PartitionId partition);

  // Called every so often once the faults have ended. Each call takes the next step towards a
  // quiet topic and says what is still missing; the call that finds nothing missing checks the
  // logs.
  Result<> settle();

  std::uint64_t writes_acknowledged() const;
  std::uint64_t losses_excused() const;

 private:
  enum class State : std::uint8_t { absent, serving, deleting, audited };

  void await_topic();
  void begin_history(const Topic& topic);
  void start_clients();
  void stop_clients();
  void update_excuses();
  Result<> check_reports_of_damage() const;
  Result<> await_progress(const PartitionRecord& partition);
  Result<> audit(const Topic& topic);

  Stage& stage_;
  Cluster& cluster_;
  Admin& admin_;
  const TopicPlan& plan_;

  State state_ = State::absent;
  Uuid id_;
  std::optional<Instant> agreed_since_;
  std::int32_t lowest_min_isr_;
  // All ever asked for, since a request may come late.
  std::map<std::int32_t, std::vector<NodeId>> move_targets_;
  std::set<Uuid> forced_topics_;
  std::list<TopicHistory> histories_;  // One for each time that the topic was created.

  Instant history_began_;
  std::optional<InSyncWatch> watch_;

  std::list<TopicWriter> writers_;
  std::list<TopicWriter> one_shot_writers_;
  std::list<TopicReader> readers_;
  std::optional<TopicWriter> final_writer_;
  std::optional<TopicReader> final_reader_;
};

}  // namespace paceline::sim
