#pragma once

#include <tuple>

#include "controller/draft.h"

namespace paceline {

// Builds a partition's next record. Every change to an ISR or a leader goes through here, so the
// ELR and the epochs are kept in one place.
class PartitionChange {
 public:
  PartitionChange(Draft& draft, const PartitionRecord& current, ChangeCause cause);

  const PartitionRecord& next() const { return next_; }

  void set_isr(const std::vector<NodeId>& members);

  // The broker may have lost records, so it is no longer sure to hold all that is committed.
  void distrust(NodeId broker);

  void set_min_isr(std::int32_t min_isr);

  // An offline replica also leaves the ISR and the ELR.
  void note_condition(NodeId replica, ReplicaCondition condition);

  // To a member of the ISR or the ELR.
  void hand_over(NodeId successor);

  // The new replicas are added at once. The others go with whichever change first finds enough of
  // those that stay in sync.
  void reassign(const std::vector<NodeId>& target);
  void cancel_reassignment();

  void delete_below(Offset offset) { next_.deleted_below = std::max(next_.deleted_below, offset); }

  // Each of these does nothing if it finds no candidate.
  void elect_if_leaderless();  // From the ISR, then the ELR, then uncleanly if the topic allows it.
  void elect_preferred();
  void elect_unclean();
  void elect_unclean(NodeId winner);
  void elect_best_log(NodeId winner);

  // For the history.
  void cite(std::vector<Evidence> evidence) { evidence_ = std::move(evidence); }
  void remark(std::string text) { remark_ = std::move(text); }

  // Writes the record, if it differs. Returns whether it did.
  bool commit();

  // Raises the partition epoch even if nothing else has changed.
  void commit_always();

 private:
  std::optional<NodeId> fittest_of(const std::vector<NodeId>& candidates) const;
  void lead_alone(NodeId winner);
  void complete_reassignment_if_safe();
  void keep_only(const std::vector<NodeId>& replicas);
  void record_history();

  Draft& draft_;
  PartitionRecord current_;
  PartitionRecord next_;
  bool restarts_followers_ = false;
  std::vector<Evidence> evidence_;
  std::string remark_;
};

std::int32_t effective_min_isr(const Image& image, const Topic& topic,
                               std::size_t replication_factor);

// Of replicas that are all safe to elect, the lowest is best. The broker must be registered.
using Unfitness = std::tuple<bool, ReplicaCondition, bool, BrokerHealth>;
Unfitness unfitness_of(const Image& image, const PartitionRecord& record, NodeId replica);

// Whether only a comparison of logs, or an unclean election, can give the partition a leader.
inline bool awaits_log_comparison(const PartitionRecord& record) {
  return record.isr.empty() && record.elr.empty();
}

}  // namespace paceline
