#pragma once

#include <map>

#include "controller/draft.h"
#include "replication/reports.h"

namespace paceline {

// Best-log recovery. When no replica is sure to be whole, each reports what it holds, and the
// greatest pair of last epoch and log end leads.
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
    std::pair<std::optional<LeaderEpoch>, Offset> log;
  };
  struct Contest {
    LeaderEpoch leader_epoch{};
    Instant opened;
    std::map<NodeId, Answer> answers;
  };

  static std::optional<NodeId> winner(const Image& image, const PartitionRecord& record,
                                      const Contest& contest, Instant now);

  std::map<PartitionId, Contest> contests_;
};

}  // namespace paceline
