#pragma once

#include <cstdint>
#include <string_view>

// Rare states that tests and the simulator want to know they have visited.
#define PACELINE_MARKS(MARK)                   \
  MARK(joiner_held_back_high_watermark)        \
  MARK(high_watermark_frozen_below_min_isr)    \
  MARK(follower_evicted_for_lag)               \
  MARK(follower_evicted_for_silence)           \
  MARK(follower_diverged)                      \
  MARK(follower_restarted_at_leader_start)     \
  MARK(follow_waited_for_metadata)             \
  MARK(progress_waited_for_metadata)           \
  MARK(duplicate_batch_recognised)             \
  MARK(isr_proposal_ineligible)                \
  MARK(elected_from_elr)                       \
  MARK(elected_best_log)                       \
  MARK(elected_unclean)                        \
  MARK(elected_preferred)                      \
  MARK(fenced_on_refusal)                      \
  MARK(fenced_on_silence)                      \
  MARK(torn_log_tail_cut)                      \
  MARK(producer_state_replayed_on_truncation)  \
  MARK(cold_read)                              \
  MARK(segment_expired)                        \
  MARK(handed_over_for_stall)                  \
  MARK(handed_over_for_unreachability)         \
  MARK(handed_over_for_damage)                 \
  MARK(handed_over_for_full_disk)              \
  MARK(handover_damped)                        \
  MARK(stalled_follower_dropped)               \
  MARK(leader_time_not_counted_as_lag)         \
  MARK(catch_up_yielded)                       \
  MARK(admission_waited_for_other_partitions)  \
  MARK(refused_without_quorum)                 \
  MARK(damage_found_by_read)                   \
  MARK(damage_found_by_scrub)                  \
  MARK(damage_kept_by_recovery)                \
  MARK(flushed_tail_lost)                      \
  MARK(damage_repaired)                        \
  MARK(damaged_uncommitted_tail_cut)           \
  MARK(index_rebuilt)                          \
  MARK(write_refused_for_space)                \
  MARK(retention_without_checkpoint)           \
  MARK(retention_finished_by_recovery)         \
  MARK(directory_failed)                       \
  MARK(replica_reopened)                       \
  MARK(producer_evicted)                       \
  MARK(second_batch_held_behind_refused_first) \
  MARK(groups_loaded)                          \
  MARK(groups_reloaded_after_failed_write)     \
  MARK(group_member_expired)                   \
  MARK(static_member_replaced)                 \
  MARK(member_waited_for_revocation)           \
  MARK(commit_fenced)                          \
  MARK(transaction_timed_out)                  \
  MARK(transaction_fenced_by_successor)        \
  MARK(transaction_finished_after_failover)    \
  MARK(transactional_id_expired)               \
  MARK(end_of_transaction_retried)             \
  MARK(write_outside_transaction_refused)      \
  MARK(enlistment_overtaken_by_marker)         \
  MARK(stale_marker_refused)                   \
  MARK(transaction_reopened_by_truncation)     \
  MARK(transactions_read_again)                \
  MARK(aborted_records_compacted)              \
  MARK(marker_purged)                          \
  MARK(segments_compacted)                     \
  MARK(tombstone_purged)                       \
  MARK(swap_finished_by_recovery)              \
  MARK(stale_checkpoint_corrected)             \
  MARK(gap_trimmed_by_follower)                \
  MARK(follower_missed_tombstones)             \
  MARK(compacted_log_copied_again)             \
  MARK(reassignment_completed)                 \
  MARK(reassignment_cancelled)                 \
  MARK(reassignment_waited_for_min_isr)        \
  MARK(catch_up_throttled)                     \
  MARK(leader_drained)                         \
  MARK(operation_finished)                     \
  MARK(operation_cancelled)                    \
  MARK(quorum_vote_earned)                     \
  MARK(quorum_damaged_log_set_aside)           \
  MARK(quorum_waited_for_space)                \
  MARK(quorum_snapshot_installed)              \
  MARK(quorum_stale_reply_neutralised)         \
  MARK(quorum_commit_capped)                   \
  MARK(quorum_stale_rejection_dropped)         \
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
