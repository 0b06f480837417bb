#include "sim/run/simulation.h"

namespace paceline::sim {
namespace {

constexpr Duration observation_interval = 5ms;
constexpr Duration step_length = 200ms;

// Best-log recovery may wait 30 s, and so may the eviction of a follower.
constexpr Duration recovery_limit = 120s;

}  // namespace

Simulation::Simulation(std::uint64_t seed, bool verbose, bool with_transactions)
    : stage_(draw_plan(seed, with_transactions), seed, verbose),
      cluster_(stage_),
      admin_(stage_),
      faults_(stage_, cluster_, admin_, topics_) {
  for (const TopicPlan& topic : stage_.plan.topics) {
    topics_.emplace_back(stage_, cluster_, admin_, topic);
  }
  if (const auto& topic = stage_.plan.keyed_topic) keyed_.emplace(stage_, cluster_, admin_, *topic);
  if (stage_.plan.group) group_.emplace(stage_, cluster_, admin_);
  if (stage_.plan.transactions) transactions_.emplace(stage_, cluster_, admin_);
  if (stage_.plan.is_secured) access_.emplace(stage_, cluster_);
}

Result<RunSummary> Simulation::run(Duration time_under_faults) {
  for (SimNode& node : cluster_.nodes()) node.start();
  faults_.start();
  while (stage_.world.elapsed() < time_under_faults) {
    TRY(take_step());
    inspections_.advance();
    if (access_) access_->advance();
  }

  faults_.heal();
  const Instant deadline = stage_.world.now() + recovery_limit;
  for (Result<> settled = settle(); !settled; settled = settle()) {
    if (stage_.world.now() > deadline) {
      stage_.timeline.require(
          failure("{} ms after healing, {}", to_millis(recovery_limit), settled.error().message));
    }
    TRY(take_step());
  }
  TRY(stage_.timeline.verdict());
  return summary();
}

Result<> Simulation::take_step() {
  for (Duration passed{}; passed < step_length; passed += observation_interval) {
    stage_.world.run_for(observation_interval);
    cluster_.observe();
    stage_.timeline.require(operation_check_.on_seen(cluster_.metadata()));
    for (TopicWorkload& topic : topics_) topic.observe();
    TRY(stage_.timeline.verdict());
  }
  for (TopicWorkload& topic : topics_) topic.advance();
  if (keyed_) keyed_->advance();
  if (group_) group_->advance();
  if (transactions_) transactions_->advance();
  return {};
}

Result<> Simulation::settle() {
  Result<> all;
  const auto note = [&](Result<> settled) {
    if (!settled) all = std::move(settled);
  };
  faults_.wind_down();
  for (TopicWorkload& topic : topics_) note(topic.settle());
  if (keyed_) note(keyed_->settle());
  if (group_) note(group_->settle());
  if (transactions_) note(transactions_->settle());
  if (access_) note(access_->settle());
  note(operation_check_.settled());
  if (all) note(inspections_.settle());
  for (const SimNode& node : cluster_.nodes()) {
    const auto image = node.shown_metadata();
    if (!node.is_serving() || !image || image->index() < cluster_.metadata().index()) {
      return failure("{} does not have the newest metadata", node.host().name());
    }
    if (node.plan().is_broker && !node.is_active_in(*image)) {
      return failure("{} is not an active broker", node.host().name());
    }
  }
  return all;
}

RunSummary Simulation::summary() const {
  RunSummary summary{.trace = stage_.world.trace(),
                     .simulated = stage_.world.elapsed(),
                     .elections = cluster_.elections()};
  for (const TopicWorkload& topic : topics_) {
    summary.writes_acknowledged += topic.writes_acknowledged();
    summary.losses_excused += topic.losses_excused();
  }
  if (transactions_) summary.transactions_committed = transactions_->commits_acknowledged();
  return summary;
}

}  // namespace paceline::sim
