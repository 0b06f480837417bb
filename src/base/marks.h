#pragma once

#include <cstdint>
#include <string_view>

// Rare states that tests and the simulator want to know they have visited.
#define PACELINE_MARKS(MARK)                  \
  MARK(joiner_held_back_high_watermark)       \
  MARK(high_watermark_frozen_below_min_isr)   \
  MARK(follower_evicted_for_lag)              \
  MARK(follower_evicted_for_silence)          \
  MARK(follower_diverged)                     \
  MARK(follower_restarted_at_leader_start)    \
  MARK(follow_waited_for_metadata)            \
  MARK(duplicate_batch_recognised)            \
  MARK(isr_proposal_ineligible)               \
  MARK(elected_from_elr)                      \
  MARK(elected_best_log)                      \
  MARK(elected_unclean)                       \
  MARK(elected_preferred)                     \
  MARK(fenced_on_refusal)                     \
  MARK(fenced_on_silence)                     \
  MARK(torn_log_tail_cut)                     \
  MARK(producer_state_replayed_on_truncation) \
  MARK(cold_read)                             \
  MARK(segment_expired)                       \
  MARK(quorum_snapshot_installed)             \
  MARK(quorum_stale_reply_neutralised)        \
  MARK(quorum_commit_capped)                  \
  MARK(quorum_stale_rejection_dropped)        \
  MARK(quorum_append_trimmed_to_snapshot)

namespace paceline {

enum class Mark : std::uint8_t {
#define PACELINE_MARK_ENUMERATOR(name) name,
  PACELINE_MARKS(PACELINE_MARK_ENUMERATOR)
#undef PACELINE_MARK_ENUMERATOR
      count
};

// Counts are kept for each thread, so reaching a mark costs one increment.
void reached(Mark mark);
std::uint64_t times_reached(Mark mark);
std::string_view name_of(Mark mark);

}  // namespace paceline
