#include "controller/log_comparison.h"

#include "base/ranges.h"
#include "base/text.h"
#include "controller/partition_change.h"

namespace paceline {

void LogComparison::on_report(NodeId sender, BrokerEpoch process, const LogReport& report,
                              Instant now) {
  if (raw(report.log_end) < 0) return;
  const auto [entry, is_new] = contests_.try_emplace(report.partition);
  Contest& contest = entry->second;
  if (is_new || report.leader_epoch > contest.leader_epoch) contest = {report.leader_epoch, now};
  if (report.leader_epoch == contest.leader_epoch) {
    contest.answers[sender] = {process, EpochHistory(report.epochs), report.log_start,
                               report.log_end, report.high_watermark};
  }
}

bool LogComparison::Answer::continues(const Answer& other) const {
  if (end <= other.end) return false;
  if (start >= other.end) return true;  // Retention takes only what is committed.
  const auto epoch = other.epochs.last_epoch();
  return epoch && epochs.epoch_at(other.end - 1) == epoch;
}

std::optional<NodeId> LogComparison::winner(const Image& image, const PartitionRecord& record,
                                            const Contest& contest, Instant now) {
  std::vector<NodeId> answered;
  for (const NodeId id : record.replicas) {
    // An answer from before a restart says nothing about the log that is there now.
    const Answer* answer = find_in(contest.answers, id);
    if (answer != nullptr && image.is_active(id) && image.find_broker(id)->epoch == answer->process)
      answered.push_back(id);
  }
  // Each of these held all that is committed, and fewer than min ISR may have lost any of it.
  const std::vector<NodeId> witnesses = without(answered, without(answered, record.last_known));
  const auto needed = std::min<std::ptrdiff_t>(record.min_isr, std::ssize(record.last_known));
  const bool heard_enough = answered.size() == record.replicas.size() ||
                            (now - contest.opened >= patience && std::ssize(witnesses) >= needed);
  if (!heard_enough || witnesses.empty()) return std::nullopt;

  const auto rank = [&](NodeId id) { return contest.answers.at(id).rank(); };
  const NodeId best_witness = std::ranges::max(witnesses, {}, rank);
  std::erase_if(answered, [&](NodeId id) {
    return !contest.answers.at(id).continues(contest.answers.at(best_witness));
  });
  return answered.empty() ? best_witness : std::ranges::max(answered, {}, rank);
}

std::string LogComparison::describe(const Contest& contest, NodeId winner) {
  std::vector<std::string> ends;
  Offset committed{};
  for (const auto& [id, answer] : contest.answers) {
    ends.push_back(fmt::format("{} on broker {}", answer.end, id));
    committed = std::max(committed, answer.high_watermark);
  }
  const Offset kept = contest.answers.at(winner).end;
  return fmt::format(
      "the logs end at offset {}; broker {} leads, and {}", join(ends, ", "), winner,
      committed > kept ? fmt::format("the committed offsets {} to {} are lost", kept, committed - 1)
                       : fmt::format("anything acknowledged from offset {} on may be lost", kept));
}

void LogComparison::elect(Draft& draft, Instant now) {
  std::erase_if(contests_, [&](const auto& entry) {
    const PartitionRecord* record = draft.image().find_partition(entry.first);
    return record == nullptr || record->leader_epoch != entry.second.leader_epoch ||
           !awaits_log_comparison(*record);
  });
  for (const auto& [id, contest] : contests_) {
    const PartitionRecord& record = *draft.image().find_partition(id);
    if (const auto best = winner(draft.image(), record, contest, now)) {
      draft.warn(fmt::format("{}: {}", draft.image().name_of(id), describe(contest, *best)));
      PartitionChange change(draft, record, ChangeCause::best_log_election);
      change.remark(describe(contest, *best));
      change.elect_best_log(*best);
      change.commit();
    }
  }
}

}  // namespace paceline
