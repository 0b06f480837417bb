#include "sim/check/group_history.h"

#include <algorithm>

namespace paceline::sim {

Result<> GroupHistory::on_granted(std::int32_t partition, Holder holder) {
  const std::size_t first = seats_[partition].try_emplace(holder.epoch, holder.seat).first->second;
  if (first == holder.seat) return {};
  return failure("members {} and {} both got partition {} in epoch {}", first, holder.seat,
                 partition, holder.epoch);
}

Offset GroupHistory::on_commit_sent(std::int32_t partition, Holder holder, Instant now) {
  Commit& commit = commits_.emplace_back(partition, holder, std::nullopt, now);
  if (const auto& grants = seats_[partition]; !grants.empty()) {
    const auto [epoch, seat] = *grants.rbegin();
    if (seat != holder.seat && epoch > holder.epoch) commit.successor = {seat, epoch};
  }
  return Offset{std::ssize(commits_) - 1};
}

Result<> GroupHistory::on_commit_acknowledged(Offset offset, Instant now) {
  Commit& commit = commits_.at(static_cast<std::size_t>(offset));
  commit.acknowledged_at = now;
  if (!commit.successor) return {};
  return failure(
      "member {} committed partition {} in epoch {}, after member {} had got it in epoch {}",
      commit.holder.seat, commit.partition, commit.holder.epoch, commit.successor->seat,
      commit.successor->epoch);
}

Result<> GroupHistory::on_fetched(std::int32_t partition, std::optional<Offset> offset,
                                  Instant asked_at) const {
  if (offset && (raw(*offset) < 0 || raw(*offset) >= std::ssize(commits_) ||
                 commits_[static_cast<std::size_t>(*offset)].partition != partition))
    return failure("partition {} has the offset {}, which nobody committed", partition, *offset);
  // A commit that was never answered may have taken effect at any time.
  const Instant in_effect_by =
      offset ? commits_[static_cast<std::size_t>(*offset)].acknowledged_at.value_or(Instant::max())
             : Instant::min();
  const auto newer = std::ranges::find_if(commits_, [&](const Commit& commit) {
    return commit.partition == partition && commit.sent_at > in_effect_by &&
           commit.acknowledged_at.value_or(asked_at) < asked_at;
  });
  if (newer == commits_.end()) return {};
  return failure("the acknowledged commit {} of partition {} is lost: its offset is {}",
                 newer - commits_.begin(), partition, offset.value_or(Offset{-1}));
}

bool GroupHistory::has_commit_sent_since(std::int32_t partition, Instant since) const {
  return std::ranges::any_of(commits_, [&](const Commit& commit) {
    return commit.partition == partition && commit.acknowledged_at && commit.sent_at >= since;
  });
}

}  // namespace paceline::sim
