#include "quorum/formation.h"

#include "base/ranges.h"

namespace paceline {

bool is_of_another_quorum(const VoterStatus& status, const std::optional<QuorumOrigin>& origin) {
  return status.origin != origin && (status.origin || !status.founders.empty());
}

std::optional<VoterState> decide_formation(NodeId self, Uuid disk, std::size_t voter_count,
                                           std::map<NodeId, VoterStatus> others,
                                           const std::optional<QuorumOrigin>& seed) {
  VoterState state{.disk = disk, .may_vote = true, .origin = seed};
  for (const auto& [node, status] : others) {
    if (!seed && first_index_of(status.origin) > first_index_of(state.origin))
      state.origin = status.origin;
  }
  std::erase_if(
      others, [&](const auto& entry) { return is_of_another_quorum(entry.second, state.origin); });
  std::int64_t highest_term = 0;
  for (const auto& [node, status] : others) {
    if (!status.founders.empty()) state.founders = status.founders;
    highest_term = std::max(highest_term, status.term);
  }
  if (state.founders.empty()) {
    if (others.size() + 1 < voter_count) return std::nullopt;
    state.founders = {{self, disk}};
    for (const auto& [node, status] : others) state.founders.push_back({node, status.disk});
    std::ranges::sort(state.founders, {}, &Founder::node);
  }
  if (contains(state.founders, Founder{self, disk})) return state;

  // This many include someone from any majority that our lost self was part of, so no term in which
  // it helped to decide anything is above theirs.
  if (others.size() < std::min((voter_count / 2) + 1, voter_count - 1)) return std::nullopt;
  state.may_vote = false;
  state.term = highest_term;
  state.voted_for = self;
  return state;
}

}  // namespace paceline
