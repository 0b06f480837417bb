#pragma once

#include <map>
#include <set>

#include "controller/draft.h"
#include "controller/messages.h"

namespace paceline {

// Moves work away from brokers that still send heartbeats but cannot do it: one that has stalled,
// one that its followers cannot reach, and a replica that is damaged, full or offline. A successor
// comes only from the ISR or the ELR, so a wrong judgement costs no committed record.
class Handovers {
 public:
  // A broker that had to hand over is on probation for `rest`, and for twice as long each time that
  // it happens again soon. That is what keeps leadership from bouncing.
  explicit Handovers(Duration rest) : rest_(rest) {}

  // True if `decide` may have something to do.
  bool on_heartbeat(const Image& image, NodeId broker, const Heartbeat& heartbeat, Instant now);
  void on_report(NodeId broker, BrokerEpoch process, const ConditionReport& report);

  void decide(Draft& draft, Instant now);

  // Whether time alone can change a decision.
  bool is_waiting() const;

 private:
  struct Witness {
    BrokerEpoch process;
    Heartbeat said;
    Instant when;
  };
  struct Offender {
    Instant last_trouble;
    int repeats = 0;
    bool on_probation = true;
  };
  struct Reported {
    BrokerEpoch process;
    ReplicaCondition condition;
  };

  struct Case {
    ChangeCause cause;
    bool reaches_elr;
  };

  void adopt(const Image& image, Instant now);
  void record_conditions(Draft& draft);
  void record_health(Draft& draft, Instant now);
  void note_trouble(Draft& draft, NodeId broker, BrokerHealth health, Instant now);
  Duration probation_of(const Offender& offender) const;

  void relieve_leader(Draft& draft, const PartitionRecord& record, Instant now);
  static void drop_hopeless_followers(Draft& draft, const PartitionRecord& record);
  std::optional<Case> case_against(const Image& image, const PartitionRecord& record,
                                   NodeId leader) const;
  std::optional<NodeId> successor(const Image& image, const PartitionRecord& record,
                                  const std::vector<NodeId>& candidates, ChangeCause cause,
                                  Instant now) const;
  std::vector<NodeId> cut_off_from(NodeId broker, const std::vector<NodeId>& replicas) const;

  Duration rest_;
  bool has_adopted_ = false;
  std::map<NodeId, Witness> witnesses_;  // Brokers whose latest heartbeat told of trouble.
  std::set<NodeId> heard_well_;  // Stalled in the metadata, but no longer by their own word.
  std::map<NodeId, Offender> offenders_;
  std::map<std::pair<PartitionId, NodeId>, Reported> reports_;
  std::set<PartitionId> troubled_;  // With a replica that is damaged or full.
};

}  // namespace paceline
