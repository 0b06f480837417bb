#include "cli/group_seat.h"

#include "base/ranges.h"
#include "base/text.h"
#include "platform/terminal.h"

namespace paceline {
namespace {

constexpr Duration progress_commit_interval = 1s;
constexpr Duration last_commit_patience = 15s;

}  // namespace

GroupSeat::GroupSeat(ClusterClient& cluster, Consumer& consumer, const std::string& group,
                     std::string topic, StartOf start_of, Callback<Error> on_failure)
    : loop_(cluster.loop()),
      consumer_(consumer),
      group_(group),
      topic_(std::move(topic)),
      start_of_(std::move(start_of)),
      on_failure_(std::move(on_failure)),
      member_(cluster, *this, {.group = group, .topics = {topic_}}),
      next_commit_(loop_, [this] {
        next_commit_.arm(progress_commit_interval);
        note_progress();
        commit_progress();
      }) {}

void GroupSeat::on_assigned(const MemberShare& share) {
  if (!last_commit_) write_complaint(std::exchange(last_commit_, {}).error().message);
  last_chance_.reset();
  flushed_.clear();
  committed_.clear();
  member_.fetch_offsets([this, partitions = share.partitions](const NamedOffsets& offsets) {
    partitions_ = partitions;
    flushed_ = committed_ = offsets;
    for (const NamedPartition& partition : partitions_) {
      const Offset* offset = find_in(offsets, partition);
      consumer_.assign(partition.index,
                       offset != nullptr ? StartPosition{*offset} : start_of_(partition.index));
    }
    next_commit_.arm(progress_commit_interval);
  });
}

// After an eviction the commit fails at once, which is how the user comes to hear of it.
void GroupSeat::on_revoked(Revocation /*reason*/) { release_partitions(); }

void GroupSeat::on_group_error(const Refusal& error) {
  on_failure_({fmt::format("cannot take part in group {}: {}", quoted(group_), error.message)});
}

void GroupSeat::leave(Callback<Result<>> done) {
  if (!last_chance_) release_partitions();
  // A member that fails to leave only keeps the others waiting until its session ends.
  member_.leave([this, done = std::move(done)](const Refusable<>&) mutable { done(last_commit_); });
}

void GroupSeat::note_progress() {
  if (!flush_output()) return;
  for (const NamedPartition& partition : partitions_) {
    if (const auto position = consumer_.position(partition.index)) flushed_[partition] = *position;
  }
}

void GroupSeat::release_partitions() {
  note_progress();
  for (const NamedPartition& partition : std::exchange(partitions_, {})) {
    consumer_.unassign(partition.index);
  }
  next_commit_.cancel();
  last_chance_ = loop_.now() + last_commit_patience;
  commit_progress();
}

void GroupSeat::commit_progress() {
  if (committing_ || flushed_ == committed_) return;
  committing_ = true;
  member_.commit(flushed_, [this, offsets = flushed_](const Refusable<>& outcome) {
    committing_ = false;
    if (outcome) committed_ = offsets;
    if (!last_chance_) return;  // The timer brings the next attempt.
    if (!outcome) return on_commit_failed(outcome.error());
    commit_progress();
  });
}

void GroupSeat::on_commit_failed(const Refusal& error) {
  if (is_coordinator_trouble(error.code) && loop_.now() < *last_chance_) return commit_progress();
  last_commit_ = failure("cannot commit for group {}, so some records may be read again: {}",
                         quoted(group_), error.message);
}

}  // namespace paceline
