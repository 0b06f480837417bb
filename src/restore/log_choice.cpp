#include "restore/log_choice.h"

#include <set>

#include "replication/epoch_history.h"

namespace paceline {
namespace {

// Retention takes only what is committed.
Offset known_committed_end(const SurveyedLog& log) {
  return std::max(log.high_watermark, log.start);
}

// The first offset of `other` that `log` neither holds nor has let expire, or else the end.
Offset covered_end(const SurveyedLog& log, const SurveyedLog& other) {
  const Offset from = std::max(log.start, std::min(other.start - 1, log.end));
  std::set<Offset> turns{from, log.end};
  for (const SurveyedLog* each : {&log, &other}) {
    for (const EpochStart& epoch : each->epochs) turns.insert(epoch.start);
  }
  const EpochHistory ours(log.epochs);
  const EpochHistory theirs(other.epochs);
  for (const Offset offset : turns) {
    if (offset < from) continue;
    const auto one = ours.epoch_at(offset);
    const auto another = theirs.epoch_at(offset);
    if (offset >= log.end || (one && another && one != another)) return std::min(offset, other.end);
  }
  return other.end;
}

std::vector<LogSacrifice> sacrifices_for(const SurveyedLog& log, const LogCopies& copies) {
  Offset committed{};
  for (const auto& [id, other] : copies)
    committed =
        std::max(committed, std::min(known_committed_end(*other), covered_end(log, *other)));
  std::vector<LogSacrifice> sacrifices;
  for (const auto& [id, other] : copies) {
    const Offset from = covered_end(log, *other);
    // A high watermark past a log's own end tells of records that a power cut took from it.
    const Offset known_end = known_committed_end(*other);
    if (from == other->end) {
      if (known_end > log.end) sacrifices.push_back({id, log.end, known_end, true});
    } else if (from < known_end || from >= committed) {
      sacrifices.push_back({id, from, std::max(other->end, known_end), from < known_end});
    }
    // Otherwise other records were committed at those offsets, so these never were.
  }
  return sacrifices;
}

}  // namespace

LogChoice choose_log(const LogCopies& copies, std::size_t unseen, std::int32_t min_isr) {
  const auto had_enough_holders = [&](const LogSacrifice& sacrifice) {
    const auto holders = std::ranges::count_if(copies, [&](const auto& entry) {
      return covered_end(*entry.second, *copies.at(sacrifice.broker)) > sacrifice.from;
    });
    return holders + static_cast<std::ptrdiff_t>(unseen) >= min_isr;
  };
  const auto merit = [&](const LogCopies::value_type& entry) {
    const SurveyedLog& log = *entry.second;
    const auto sacrifices = sacrifices_for(log, copies);
    // What no replica holds any more is lost whichever is chosen.
    const auto could_be_kept = [&](const LogSacrifice& sacrifice) {
      return sacrifice.was_committed && sacrifice.from < copies.at(sacrifice.broker)->end;
    };
    return std::tuple{std::ranges::none_of(sacrifices, could_be_kept),
                      std::ranges::none_of(sacrifices, had_enough_holders),
                      EpochHistory(log.epochs).last_epoch(), log.end};
  };
  const SurveyedLog& best = *std::ranges::max_element(copies, {}, merit)->second;
  LogChoice choice{.sacrifices = sacrifices_for(best, copies)};
  for (const auto& [id, log] : copies) {
    if (log->end == best.end && covered_end(*log, best) == best.end) choice.whole.push_back(id);
  }
  return choice;
}

}  // namespace paceline
