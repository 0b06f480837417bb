#pragma once

#include <map>

#include "controller/draft.h"
#include "replication/epoch_history.h"
#include "replication/reports.h"

namespace paceline {

// Best-log recovery. When no replica is sure to be whole, each reports what it holds. Of those that
// were last in sync, the greatest pair of last epoch and log end is best.
//
// Another replica wins only if its log continues that one. Its epoch alone proves nothing: it may
// have led for a moment and written one record, while the others went on to commit older ones.
class LogComparison {
 public:
  // How long to hold out for every replica before those that were last in sync are enough.
  static constexpr Duration patience = 30s;

  void on_report(NodeId sender, BrokerEpoch process, const LogReport& report, Instant now);

  bool is_waiting() const { return !contests_.empty(); }

  void elect(Draft& draft, Instant now);

 private:
  struct Answer {
    BrokerEpoch process;
    EpochHistory epochs;
    Offset start;
    Offset end;
    Offset high_watermark;

    std::pair<std::optional<LeaderEpoch>, Offset> rank() const {
      return {epochs.last_epoch(), end};
    }
    bool continues(const Answer& other) const;
  };
  struct Contest {
    LeaderEpoch leader_epoch{};
    Instant opened;
    std::map<NodeId, Answer> answers;
  };

  static std::optional<NodeId> winner(const Image& image, const PartitionRecord& record,
                                      const Contest& contest, Instant now);
  static std::string describe(const Contest& contest, NodeId winner);

  std::map<PartitionId, Contest> contests_;
};

}  // namespace paceline
