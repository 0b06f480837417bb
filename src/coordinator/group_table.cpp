#include "coordinator/group_table.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "protocol/fields.h"

namespace paceline {
namespace {

std::unexpected<Refusal> cannot_commit() {
  return refuse(ErrorCode::coordinator_not_available,
                "The group's partition of __consumer_offsets takes no writes now.");
}

std::unexpected<Refusal> no_such_group(const Group& group, std::string_view kind) {
  if (!group.exists()) return refuse(ErrorCode::group_id_not_found, "The group does not exist.");
  return refuse(ErrorCode::group_id_not_found, "The group is not a {} group.", kind);
}

}  // namespace

GroupTable::~GroupTable() {
  for (const auto& [id, slot] : slots_) world_.bytes_used -= slot.bytes;
}

Result<> GroupTable::replay(const StateEntry& entry) {
  if (entry.marker) {
    const auto groups = in_transaction_.extract(entry.marker->producer.id);
    for (const std::string& id : groups ? groups.mapped() : std::set<std::string>{}) {
      Slot* slot = find_in(slots_, id);
      if (slot != nullptr) slot->group.end_transaction(*entry.marker);
      if (slot != nullptr && !slot->group.exists()) slots_.erase(id);
    }
    return {};
  }
  Reader key(entry.key, key_encoding);
  const EntryType type{key.integer<std::int16_t>()};
  std::string id;
  get(key, id);
  TRY(key.status());
  using enum EntryType;
  if (!contains(std::array{offset, classic_group, group_epoch, subscription, target_epoch, target,
                           holding},
                type))
    return failure("its kind, {}, is not known", type);
  if (entry.transaction) in_transaction_[entry.transaction->id].insert(id);
  const auto slot = slots_.try_emplace(std::move(id)).first;
  TRY(slot->second.group.replay(type, key, entry));
  if (!slot->second.group.exists()) slots_.erase(slot);
  return {};
}

void GroupTable::resume(Offset log_end) {
  // What the previous leader wrote last may not be committed yet.
  end_ = vanished_end_ = log_end;
  for (auto& [id, slot] : slots_) slot.written_end = log_end;
  if (!slots_.empty()) reached(Mark::groups_loaded);
  step_each(Members::may_change, &Group::resume);
  on_topics_deleted();
}

void GroupTable::step(const std::string& id, Members members, Callback<Group&, GroupStep&> act) {
  const auto [slot, is_new] = slots_.try_emplace(id);
  if (is_new) slot->second.written_end = vanished_end_;
  const auto left = [](std::size_t limit, std::size_t used) {
    return limit - std::min(limit, used);
  };
  // A full coordinator takes no new members, but those that it has grow a little when they
  // rebalance.
  GroupStep step{world_, slot->first,
                 std::min(left(world_.most_bytes + (world_.most_bytes / 4), world_.bytes_used),
                          left(most_member_bytes_per_group, slot->second.member_bytes))};
  act(slot->second.group, step);
  settle(slot, members, step);
}

void GroupTable::step_each(Members members, const std::function<void(Group&, GroupStep&)>& act) {
  for (auto next = slots_.begin(); next != slots_.end();) step((next++)->first, members, act);
}

void GroupTable::settle(Slots::iterator entry, Members members, GroupStep& step) {
  auto& [id, slot] = *entry;
  if (members == Members::may_change ||
      (members == Members::change_with_entries && !step.entries.empty()))
    slot.member_bytes = slot.group.member_footprint(id.size());
  if (!step.entries.empty()) {
    slot.written_end = end_ = end_ + std::ssize(step.entries);
    changes_.push_back(std::move(step.entries));
  }
  for (GroupStep::HeldReply& reply : step.replies)
    gate_.hold(slot.written_end, world_.now + world_.settings.commit_timeout, std::move(reply));

  world_.bytes_used -= std::exchange(slot.bytes, 0);
  const bool exists = slot.group.exists();
  if (slot.wake && (!exists || (step.wake && step.wake < slot.wake)))
    wakes_.erase({*std::exchange(slot.wake, std::nullopt), id});
  if (!exists) {
    vanished_end_ = std::max(vanished_end_, slot.written_end);
    slots_.erase(entry);
    return;
  }
  if (step.wake && !slot.wake) wakes_.emplace(*(slot.wake = step.wake), id);
  slot.bytes = sizeof slot + (2 * (bytes_per_node + id.size())) + slot.member_bytes +
               slot.group.offset_footprint(id.size());
  world_.bytes_used += slot.bytes;
  if (!next_expiry_check_)
    next_expiry_check_ = world_.now + world_.settings.retention_check_interval;
}

void GroupTable::join(const JoinGroupRequest& request, const Caller& caller,
                      Answer<JoinGroupResponse> answer) {
  const Duration session = from_millis(request.session_timeout_ms);
  if (session < world_.settings.shortest_session || session > world_.settings.longest_session)
    return answer(refusal(ErrorCode::invalid_session_timeout));
  if (!can_commit_) return answer(cannot_commit());
  step(request.group, Members::may_change, [&](Group& group, GroupStep& step) {
    if (group.classic() == nullptr && !group.is_empty())
      return step.reply(std::move(answer), refusal(ErrorCode::inconsistent_group_protocol));
    if (!request.member.empty() && (group.classic() == nullptr || !group.exists()))
      return step.reply(std::move(answer), refusal(ErrorCode::unknown_member_id));
    group.convert<ClassicGroup>(step).join(step, request, caller, std::move(answer));
  });
}

void GroupTable::sync(const SyncGroupRequest& request, Answer<SyncGroupResponse> answer) {
  if (!can_commit_) return answer(cannot_commit());
  step(request.group, Members::change_with_entries, [&](Group& group, GroupStep& step) {
    if (group.classic() != nullptr) return group.classic()->sync(step, request, std::move(answer));
    step.reply(std::move(answer), refusal(ErrorCode::unknown_member_id));
  });
}

// It grants nothing, so it need not wait, and members keep their sessions while commits cannot
// pass.
void GroupTable::heartbeat(const HeartbeatRequest& request, Answer<void> answer) {
  Refusable<> outcome = refusal(ErrorCode::unknown_member_id);
  step(request.group, Members::stay, [&](Group& group, GroupStep& step) {
    if (group.classic() != nullptr) outcome = group.classic()->heartbeat(step, request);
  });
  answer(std::move(outcome));
}

void GroupTable::leave(const LeaveGroupRequest& request, Answer<LeaveGroupResponse> answer) {
  step(request.group, Members::may_change, [&](Group& group, GroupStep& step) {
    step.reply(std::move(answer), group.classic() != nullptr
                                      ? group.classic()->leave(step, request.members)
                                      : group.consumer()->evict(step, request.members));
  });
}

void GroupTable::heartbeat(const ConsumerGroupHeartbeatRequest& request, const Caller& caller,
                           Answer<ConsumerGroupHeartbeatResponse> answer) {
  const bool joins = request.member_epoch == 0;
  if (const auto valid = ConsumerGroup::check(request, caller, world_.settings); !valid)
    return answer(std::unexpected(valid.error()));
  if (joins && !can_commit_) return answer(cannot_commit());
  step(request.group, Members::change_with_entries, [&](Group& group, GroupStep& step) {
    if (group.consumer() != nullptr)
      return step.reply(std::move(answer), group.consumer()->heartbeat(step, request, caller));
    if (!joins || !group.is_empty())
      return step.reply(std::move(answer), no_such_group(group, "consumer"));
    // The group keeps its protocol if the joiner is refused.
    ConsumerGroup first;
    GroupStep attempt{world_, step.group, step.room};
    auto outcome = first.heartbeat(attempt, request, caller);
    if (outcome) {
      group.convert<ConsumerGroup>(step) = std::move(first);
      std::ranges::move(attempt.entries, std::back_inserter(step.entries));
      step.wake = attempt.wake;
    }
    step.reply(std::move(answer), std::move(outcome));
  });
}

void GroupTable::commit(const OffsetCommitRequest& request, std::int16_t version,
                        Answer<OffsetCommitResponse> answer,
                        std::optional<ProducerIdentity> transaction) {
  if (!can_commit_) return answer(cannot_commit());
  step(request.group, Members::stay, [&](Group& group, GroupStep& step) {
    step.reply(std::move(answer), group.commit(step, request, version, transaction));
    if (transaction && !step.entries.empty()) in_transaction_[transaction->id].insert(step.group);
  });
}

void GroupTable::end_transaction(const Marker& marker, Answer<void> answer) {
  if (!can_commit_) return answer(cannot_commit());
  changes_.push_back({{.marker = marker}});
  end_ = end_ + 1;
  const auto groups = in_transaction_.extract(marker.producer.id);
  for (const std::string& id : groups ? groups.mapped() : std::set<std::string>{}) {
    if (!slots_.contains(id)) continue;
    slots_.at(id).written_end = end_;
    step(id, Members::stay,
         [&](Group& group, GroupStep& /*step*/) { group.end_transaction(marker); });
  }
  gate_.hold(end_, world_.now + world_.settings.commit_timeout, held_answer(std::move(answer), {}));
}

void GroupTable::fetch(const OffsetFetchRequest::Group& request,
                       Answer<std::vector<FetchedOffsets>> answer, bool require_stable) {
  step(request.id, Members::stay, [&](Group& group, GroupStep& step) {
    step.reply(std::move(answer), group.fetch(world_, request, require_stable));
  });
}

void GroupTable::delete_offsets(const OffsetDeleteRequest& request,
                                Answer<OffsetDeleteResponse> answer) {
  if (!can_commit_) return answer(cannot_commit());
  step(request.group, Members::stay, [&](Group& group, GroupStep& step) {
    step.reply(std::move(answer), group.delete_offsets(step, request));
  });
}

void GroupTable::delete_group(const std::string& id, Answer<void> answer) {
  if (!can_commit_) return answer(cannot_commit());
  step(id, Members::may_change,
       [&](Group& group, GroupStep& step) { step.reply(std::move(answer), group.destroy(step)); });
}

void GroupTable::describe_classic(const std::string& id,
                                  Answer<DescribeGroupsResponse::Group> answer) {
  step(id, Members::stay, [&](Group& group, GroupStep& step) {
    if (!group.exists() || group.classic() == nullptr)
      return step.reply(std::move(answer), no_such_group(group, "classic"));
    step.reply(std::move(answer), group.classic()->describe());
  });
}

void GroupTable::describe_consumer(const std::string& id,
                                   Answer<ConsumerGroupDescribeResponse::Group> answer) {
  step(id, Members::stay, [&](Group& group, GroupStep& step) {
    if (group.consumer() == nullptr)
      return step.reply(std::move(answer), no_such_group(group, "consumer"));
    step.reply(std::move(answer), group.consumer()->describe(world_));
  });
}

void GroupTable::inspect(std::vector<GroupStatus>& groups) const {
  for (const auto& listed : list()) {
    GroupStatus& status = groups.emplace_back(GroupStatus{listed.id, listed.type, listed.state});
    for (const FetchedOffsets& offsets : slots_.at(listed.id).group.offsets().all(world_.image)) {
      const Topic* topic = world_.image.find_topic(offsets.name);
      for (const auto& partition : offsets.partitions) {
        if (topic != nullptr && raw(partition.offset) >= 0)
          status.offsets.push_back({{topic->id, partition.index}, partition.offset});
      }
    }
  }
}

std::vector<ListGroupsResponse::Group> GroupTable::list() const {
  std::vector<ListGroupsResponse::Group> groups;
  groups.reserve(slots_.size());
  for (const auto& [id, slot] : slots_) groups.push_back(slot.group.listing(id));
  return groups;
}

// Such offsets are hidden in any case, and the next check for expiry would take them too.
void GroupTable::on_topics_deleted() {
  if (can_commit_) step_each(Members::stay, &Group::forget_deleted_topics);
}

void GroupTable::on_time() {
  gate_.fail_overdue(world_.now, ErrorCode::coordinator_not_available);
  std::vector<std::string> due;
  while (!wakes_.empty() && wakes_.begin()->first <= world_.now)
    due.push_back(wakes_.extract(wakes_.begin()).value().second);
  for (const std::string& id : due) {
    slots_.at(id).wake.reset();
    step(id, Members::may_change, &Group::on_time);
  }
  if (!next_expiry_check_ || *next_expiry_check_ > world_.now) return;
  next_expiry_check_.reset();
  step_each(Members::may_change, [&](Group& group, GroupStep& step) {
    if (can_commit_) group.expire(step);
  });
}

std::optional<Instant> GroupTable::next_deadline() const {
  const Instant first = std::min({gate_.next_deadline().value_or(Instant::max()),
                                  next_expiry_check_.value_or(Instant::max()),
                                  wakes_.empty() ? Instant::max() : wakes_.begin()->first});
  return first == Instant::max() ? std::nullopt : std::optional{first};
}

void GroupTable::abandon(ErrorCode reason) {
  step_each(Members::stay, [&](Group& group, GroupStep& step) {
    if (group.classic() != nullptr) group.classic()->dismiss_waiters(step, reason);
  });
  gate_.fail_overdue(Instant::max(), reason);
}

}  // namespace paceline
