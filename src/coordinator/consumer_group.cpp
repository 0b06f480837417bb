#include "coordinator/consumer_group.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "coordinator/leavers.h"
#include "coordinator/name_pattern.h"

namespace paceline {
namespace {

constexpr std::int32_t joining_epoch = 0;
constexpr std::int32_t leaving_epoch = -1;
constexpr std::int32_t away_epoch = -2;  // Of a static member that is restarting.
constexpr std::int16_t first_commit_with_member_epoch = 9;

// How soon a member is asked back while it waits for a partition that another must give up.
constexpr Duration heartbeat_while_waiting = 250ms;

// A partition is in a target, in a holding and in `held_`.
constexpr std::size_t bytes_per_partition = 3 * 64;

// Working out targets holds up the shard, so a large group then rests for several times as long.
constexpr std::size_t most_work_without_rest = 10'000;
constexpr Duration rest_per_unit_of_work = 2us;

std::size_t bytes_of_subscription(const SubscriptionValue& subscription) {
  std::size_t bytes = subscription.client_id.size();
  for (const std::string& topic : subscription.topics) bytes += sizeof(std::string) + topic.size();
  for (const auto* text : {&subscription.instance, &subscription.rack, &subscription.pattern})
    bytes += *text ? (*text)->size() : 0;
  return bytes;
}

// A heartbeat leaves out what has not changed.
SubscriptionValue amended(SubscriptionValue next, const ConsumerGroupHeartbeatRequest& request,
                          const Caller& caller) {
  next.client_id = caller.client_id;
  next.host = caller.host;
  if (request.instance) next.instance = request.instance;
  if (request.rack) next.rack = request.rack;
  if (request.assignor) next.assignor = request.assignor;
  if (request.pattern) next.pattern = request.pattern;
  if (request.rebalance_timeout_ms != -1) next.rebalance_timeout_ms = request.rebalance_timeout_ms;
  if (request.topics) {
    const std::set<std::string> distinct(request.topics->begin(), request.topics->end());
    next.topics = {distinct.begin(), distinct.end()};
  }
  return next;
}

// Leaves out the partitions that nobody has yet and that do not fit. Returns whether all do.
bool trim_to_room(PartitionCounts& topics, const std::vector<Subscriber>& subscribers,
                  std::size_t room) {
  std::map<Uuid, std::int64_t> shared_out;
  for (const Subscriber& subscriber : subscribers) {
    for (const PartitionId id : subscriber.share) ++shared_out[id.topic];
  }
  auto spare = static_cast<std::int64_t>(room / bytes_per_partition);
  bool all_fit = true;
  for (auto& [id, count] : topics) {
    const std::int64_t growth = std::min(count - shared_out[id], spare);
    spare -= growth;
    const auto fitting = static_cast<std::int32_t>(shared_out[id] + growth);
    all_fit &= std::exchange(count, fitting) == fitting;
  }
  return all_fit;
}

std::unexpected<Refusal> unknown_member(const std::string& id) {
  return refuse(ErrorCode::unknown_member_id, "{} is not a member of the group.", quoted(id));
}

DescribedAssignment with_names(const PartitionSet& partitions, const Image& image) {
  DescribedAssignment described;
  for (auto& [id, indexes] : by_topic(partitions)) {
    if (const Topic* topic = image.find_topic(id))
      described.topics.push_back({id, topic->name, std::move(indexes)});
  }
  return described;
}

std::int64_t hash_of(const PartitionCounts& topics) {
  std::uint64_t hash = 0;
  for (const auto& [id, count] : topics) {
    for (const std::uint64_t part : {id.high, id.low, static_cast<std::uint64_t>(count)})
      hash = Random{hash ^ part}.next();
  }
  return static_cast<std::int64_t>(hash);
}

}  // namespace

Refusable<> ConsumerGroup::check(const ConsumerGroupHeartbeatRequest& request, const Caller& caller,
                                 const GroupSettings& settings) {
  const auto invalid = [](std::string_view why) {
    return refuse(ErrorCode::invalid_request, "{}.", why);
  };
  const std::int32_t epoch = request.member_epoch;
  if (trim(request.member).empty() && (caller.version >= 1 || epoch > 0 || epoch == leaving_epoch))
    return invalid("The member id is empty");
  if (trim(request.group).empty()) return invalid("The group id is empty");
  if (trim(request.instance.value_or("-")).empty()) return invalid("The instance id is empty");
  if (trim(request.rack.value_or("-")).empty()) return invalid("The rack is empty");
  if (epoch < away_epoch) return invalid("The member epoch is below -2");
  if (epoch == away_epoch && !request.instance) return invalid("Epoch -2 is for static members");
  if (epoch == joining_epoch) {
    if (request.rebalance_timeout_ms == -1) return invalid("A joiner needs a rebalance timeout");
    if (!request.owned || !request.owned->empty())
      return invalid("A joiner must say that it owns no partitions");
    if (!request.topics && !request.pattern) return invalid("A joiner needs topics or a pattern");
  }
  if (request.assignor && !contains(settings.assignors, *request.assignor)) {
    return refuse(ErrorCode::unsupported_assignor, "The assignor {} is not one of: {}.",
                  quoted(*request.assignor), join(settings.assignors, ", "));
  }
  return request.pattern ? NamePattern(*request.pattern).check() : Refusable<>{};
}

// Compaction may have taken a member's earlier entries, so any of them can be the first.
Result<> ConsumerGroup::replay(EntryType type, const std::string& member,
                               const std::optional<Bytes>& value) {
  if (!value) {
    if (type == EntryType::subscription) members_.erase(member);
  } else if (type == EntryType::group_epoch) {
    stamp_ = *TRY(decode_value<GroupEpochValue>(type, value));
  } else if (type == EntryType::target_epoch) {
    target_epoch_ = TRY(decode_value<TargetEpochValue>(type, value))->epoch;
  } else if (type == EntryType::subscription) {
    members_[member].subscription = *TRY(decode_value<SubscriptionValue>(type, value));
  } else if (type == EntryType::target) {
    members_[member].target = to_set(TRY(decode_value<TargetValue>(type, value))->topics);
  } else {
    members_[member].holding = Holding::from(*TRY(decode_value<HoldingValue>(type, value)));
  }
  return {};
}

void ConsumerGroup::resume(GroupStep& step) {
  for (auto& [id, member] : members_) {
    held_.merge(member.holding.all());
    member.expires = step.wake_after(step.world.settings.consumer_session);
    if (member.holding.state == Reconciliation::revoking)
      member.revokes_by = step.wake_after(from_millis(member.subscription.rebalance_timeout_ms));
  }
}

ConsumerGroup::Members::iterator ConsumerGroup::find_instance(
    const std::optional<std::string>& instance) {
  if (!instance) return members_.end();
  return std::ranges::find(members_, instance, [](const auto& entry) -> auto& {
    return entry.second.subscription.instance;
  });
}

Refusable<ConsumerGroup::Members::iterator> ConsumerGroup::find_member(
    const ConsumerGroupHeartbeatRequest& request) {
  const auto member = members_.find(request.member);
  if (member != members_.end() &&
      (!request.instance || member->second.subscription.instance == request.instance))
    return member;
  if (find_instance(request.instance) == members_.end()) return unknown_member(request.member);
  return refuse(ErrorCode::fenced_instance_id, "Another member has taken over the instance id.");
}

Refusable<ConsumerGroup::Members::iterator> ConsumerGroup::admit(
    GroupStep& step, const ConsumerGroupHeartbeatRequest& request) {
  const std::string id =
      request.member.empty() ? Uuid::generate(step.world.random).to_string() : request.member;
  const auto old = find_instance(request.instance);
  if (old == members_.end() || old->first == id) {
    if (members_.contains(id)) return members_.find(id);
    if (members_.size() >= step.world.settings.most_consumer_members || step.world.is_full())
      return refuse(ErrorCode::group_max_size_reached, "There is no room for another member.");
    return members_.try_emplace(id).first;
  }
  if (old->second.holding.epoch != away_epoch || members_.contains(id)) {
    return refuse(ErrorCode::unreleased_instance_id, "The instance id is in use by {}.",
                  quoted(old->first));
  }
  reached(Mark::static_member_replaced);
  erase_entries_of(step, old->first);
  const auto heir = members_.emplace(id, std::move(old->second)).first;
  members_.erase(old);
  const MemberKey key{step.group, id};
  step.write(EntryType::subscription, key, heir->second.subscription);
  step.write(EntryType::target, key, TargetValue{by_topic(heir->second.target)});
  return heir;
}

Refusable<ConsumerGroupHeartbeatResponse> ConsumerGroup::heartbeat(
    GroupStep& step, const ConsumerGroupHeartbeatRequest& request, const Caller& caller) {
  const std::int32_t epoch = request.member_epoch;
  if (epoch < joining_epoch) return leave(step, request);
  const auto known = members_.contains(request.member) ? members_.find(request.member)
                                                       : find_instance(request.instance);
  const SubscriptionValue none;
  const SubscriptionValue& before = known != members_.end() ? known->second.subscription : none;
  SubscriptionValue subscription = amended(before, request, caller);
  if (bytes_of_subscription(subscription) > bytes_of_subscription(before) + step.room)
    return refuse(ErrorCode::group_max_size_reached, "There is no room for this subscription.");
  const auto found = TRY(epoch == joining_epoch ? admit(step, request) : find_member(request));
  Member& member = found->second;
  const auto owned = request.owned ? std::optional{to_set(*request.owned)} : std::nullopt;
  const Holding& holding = member.holding;
  const bool missed_a_reply =
      epoch == holding.previous_epoch && holding.epoch > epoch && owned &&
      std::ranges::all_of(*owned, [&](PartitionId id) { return holding.assigned.contains(id); });
  if (epoch != joining_epoch && epoch != holding.epoch && !missed_a_reply) {
    return refuse(
        ErrorCode::fenced_member_epoch,
        "The member is at epoch {}, not {}. It must give up its partitions and join again.",
        holding.epoch, epoch);
  }

  subscribe(step, found, std::move(subscription));
  if (step.world.now >= rests_until_) update_targets(step);
  const bool has_changed = reconcile(step, found, owned);
  const GroupSettings& settings = step.world.settings;
  member.expires = step.wake_after(settings.consumer_session);

  const Duration interval =
      holding.state == Reconciliation::waiting || target_epoch_ != stamp_.epoch
          ? std::min(heartbeat_while_waiting, settings.consumer_heartbeat)
          : settings.consumer_heartbeat;
  ConsumerGroupHeartbeatResponse response{
      .member = found->first,
      .member_epoch = holding.epoch,
      .heartbeat_interval_ms = static_cast<std::int32_t>(to_millis(interval))};
  // After any failure a client sends every field again, since it may have missed a reply.
  const bool is_full =
      request.rebalance_timeout_ms != -1 && (request.topics || request.pattern) && owned;
  if (has_changed || is_full || epoch == joining_epoch)
    response.assignment = {by_topic(partitions_in(holding.assigned))};
  return response;
}

void ConsumerGroup::subscribe(GroupStep& step, Members::iterator member, SubscriptionValue next) {
  SubscriptionValue& current = member->second.subscription;
  const bool is_new = member->second.holding.epoch == joining_epoch;
  if (next == current && !is_new) return;
  step.write(EntryType::subscription, MemberKey{step.group, member->first}, next);
  std::swap(current, next);
  if (is_new || next.topics != current.topics || next.assignor != current.assignor ||
      next.pattern.value_or("") != current.pattern.value_or(""))
    raise_epoch(step);
}

// Returns whether the assigned partitions have changed.
bool ConsumerGroup::reconcile(GroupStep& step, Members::iterator member,
                              const std::optional<PartitionSet>& owned) {
  Holding& holding = member->second.holding;
  if (holding.state == Reconciliation::stable && holding.epoch == target_epoch_) return false;
  const Holding before = holding;
  holding.approach(member->second.target, target_epoch_, owned, held_);
  if (holding == before) return false;
  step.write(EntryType::holding, MemberKey{step.group, member->first}, holding.stored());
  member->second.revokes_by.reset();
  if (holding.state == Reconciliation::revoking) {
    member->second.revokes_by =
        step.wake_after(from_millis(member->second.subscription.rebalance_timeout_ms));
  }
  return holding.assigned != before.assigned;
}

Refusable<ConsumerGroupHeartbeatResponse> ConsumerGroup::leave(
    GroupStep& step, const ConsumerGroupHeartbeatRequest& request) {
  const auto member = TRY(find_member(request));
  if (request.member_epoch == leaving_epoch) {
    remove(step, member);
  } else {
    Holding& holding = member->second.holding;
    for (const auto& [id, since] : std::exchange(holding.revoking, {})) held_.erase(id);
    holding.epoch = away_epoch;
    holding.state = Reconciliation::stable;
    member->second.revokes_by.reset();
    step.write(EntryType::holding, MemberKey{step.group, member->first}, holding.stored());
  }
  return ConsumerGroupHeartbeatResponse{.member = request.member,
                                        .member_epoch = request.member_epoch};
}

LeaveGroupResponse ConsumerGroup::evict(GroupStep& step,
                                        const std::vector<LeaveGroupRequest::Member>& leavers) {
  return remove_leavers(
      members_, leavers, [](const Member& member) -> auto& { return member.subscription.instance; },
      [&](Members::iterator member) { remove(step, member); });
}

void ConsumerGroup::remove(GroupStep& step, Members::iterator member) {
  for (const PartitionId id : member->second.holding.all()) held_.erase(id);
  erase_entries_of(step, member->first);
  members_.erase(member);
  raise_epoch(step);
  // No heartbeat will come to do it.
  if (members_.empty()) update_targets(step);
}

// The subscription goes last, since replaying its deletion is what removes the member.
void ConsumerGroup::erase_entries_of(GroupStep& step, const std::string& member) {
  for (const EntryType type : {EntryType::holding, EntryType::target, EntryType::subscription})
    step.erase(type, MemberKey{step.group, member});
}

void ConsumerGroup::erase_entries(GroupStep& step) {
  step.erase(EntryType::target_epoch, GroupKey{step.group});
  step.erase(EntryType::group_epoch, GroupKey{step.group});
}

void ConsumerGroup::raise_epoch(GroupStep& step) {
  stamp_.epoch = stamp_.epoch == INT32_MAX ? 1 : stamp_.epoch + 1;
  stamp_.emptied_at = members_.empty() ? std::optional{step.world.wall_time} : std::nullopt;
  step.write(EntryType::group_epoch, GroupKey{step.group}, stamp_);
}

std::vector<Uuid> ConsumerGroup::topics_of(const Member& member, const GroupWorld& world) {
  std::set<Uuid> topics;
  for (const std::string& name : member.subscription.topics) {
    if (const Topic* topic = world.image.find_topic(name)) topics.insert(topic->id);
  }
  if (const auto& pattern = member.subscription.pattern; pattern && !pattern->empty()) {
    const std::vector<Uuid>& matches = matcher_.topics_matching(*pattern, world);
    topics.insert(matches.begin(), matches.end());
  }
  return {topics.begin(), topics.end()};
}

std::string ConsumerGroup::assignor(const GroupSettings& settings) const {
  std::map<std::string, int> votes;
  for (const auto& [id, member] : members_) ++votes[member.subscription.assignor.value_or("")];
  return std::ranges::max(settings.assignors, {},
                          [&](const std::string& name) { return votes[name]; });
}

void ConsumerGroup::update_targets(GroupStep& step) {
  const GroupWorld& world = step.world;
  if (std::exchange(topics_version_, world.topics_version) == world.topics_version &&
      target_epoch_ == stamp_.epoch)
    return;
  // Static members in the order of their instance ids, so that a restart does not move their
  // ranges.
  std::map<std::pair<std::string, std::string>, Members::value_type*> ordered;
  for (auto& entry : members_)
    ordered[{entry.second.subscription.instance.value_or(""), entry.first}] = &entry;
  std::vector<Subscriber> subscribers;
  PartitionCounts topics;
  for (const auto& [place, entry] : ordered) {
    subscribers.push_back({topics_of(entry->second, world), entry->second.target});
    for (const Uuid id : subscribers.back().topics)
      topics[id] = world.image.find_topic(id)->partition_count;
  }
  matcher_.forget_unused();
  if (!trim_to_room(topics, subscribers, step.room)) topics_version_ = 0;
  if (step.room == 0) matcher_ = {};
  std::size_t work = 0;
  for (const Subscriber& subscriber : subscribers)
    work += subscriber.topics.size() + subscriber.share.size();
  if (work > most_work_without_rest || topics_version_ == 0)
    rests_until_ = world.now + (rest_per_unit_of_work *
                                static_cast<std::int64_t>(std::max(work, most_work_without_rest)));
  if (const std::int64_t hash = hash_of(topics); std::exchange(stamp_.topics_hash, hash) != hash) {
    if (target_epoch_ == stamp_.epoch) {
      raise_epoch(step);
    } else {
      step.write(EntryType::group_epoch, GroupKey{step.group}, stamp_);
    }
  }
  if (target_epoch_ == stamp_.epoch) return;

  (assignor(world.settings) == "range" ? assign_ranges : assign_uniformly)(topics, subscribers);
  for (auto subscriber = subscribers.begin(); const auto& [place, entry] : ordered) {
    PartitionSet& share = (subscriber++)->share;
    if (share == entry->second.target) continue;
    step.write(EntryType::target, MemberKey{step.group, entry->first},
               TargetValue{by_topic(share)});
    entry->second.target = std::move(share);
  }
  target_epoch_ = stamp_.epoch;
  step.write(EntryType::target_epoch, GroupKey{step.group}, TargetEpochValue{target_epoch_});
}

Refusable<> ConsumerGroup::admit_commit(const std::string& member, std::int32_t epoch,
                                        std::int16_t version,
                                        const std::vector<PartitionId>& partitions) const {
  if (epoch < 0 && is_empty()) return {};
  const Member* committer = find_in(members_, member);
  if (committer == nullptr) return unknown_member(member);
  if (version < first_commit_with_member_epoch) return refusal(ErrorCode::unsupported_version);
  // A commit may cross a new epoch on its way. That does no harm to a partition that stayed.
  const Holding& holding = committer->holding;
  const auto has_stayed = [&](PartitionId id) { return holding.has_held_since(id, epoch); };
  if (epoch == holding.epoch ||
      (epoch < holding.epoch && std::ranges::all_of(partitions, has_stayed)))
    return {};
  return refusal(ErrorCode::stale_member_epoch);
}

Refusable<> ConsumerGroup::admit_fetch(const std::optional<std::string>& member,
                                       std::int32_t epoch) const {
  if (!member && epoch < 0) return {};
  const Member* asker = find_in(members_, member.value_or(""));
  if (asker == nullptr) return unknown_member(member.value_or(""));
  return epoch == asker->holding.epoch ? Refusable<>{} : refusal(ErrorCode::stale_member_epoch);
}

void ConsumerGroup::on_time(GroupStep& step) {
  for (auto next = members_.begin(); next != members_.end();) {
    const auto member = next++;
    const Instant expires = member->second.expires;
    const Instant deadline = std::min(expires, member->second.revokes_by.value_or(expires));
    if (deadline > step.world.now) {
      step.wake_by(deadline);
      continue;
    }
    reached(Mark::group_member_expired);
    remove(step, member);
  }
}

std::set<std::string> ConsumerGroup::subscribed_topics(const GroupWorld& world) {
  std::set<std::string> names;
  for (const auto& [id, member] : members_) {
    for (const Uuid topic : topics_of(member, world))
      names.insert(world.image.find_topic(topic)->name);
  }
  return names;
}

std::string_view ConsumerGroup::state_name() const {
  if (is_empty()) return "Empty";
  if (target_epoch_ != stamp_.epoch) return "Assigning";
  const auto has_arrived = [&](const auto& entry) {
    const Holding& holding = entry.second.holding;
    return holding.state == Reconciliation::stable && holding.epoch == target_epoch_;
  };
  return std::ranges::all_of(members_, has_arrived) ? "Stable" : "Reconciling";
}

ConsumerGroupDescribeResponse::Group ConsumerGroup::describe(const GroupWorld& world) const {
  ConsumerGroupDescribeResponse::Group group{.state = std::string{state_name()},
                                             .epoch = stamp_.epoch,
                                             .assignment_epoch = target_epoch_,
                                             .assignor = assignor(world.settings)};
  for (const auto& [id, member] : members_) {
    const SubscriptionValue& own = member.subscription;
    group.members.push_back({id, own.instance, own.rack, member.holding.epoch, own.client_id,
                             own.host, own.topics, own.pattern.value_or(""),
                             with_names(member.holding.all(), world.image),
                             with_names(member.target, world.image)});
  }
  return group;
}

std::size_t ConsumerGroup::footprint(std::size_t bytes_per_member) const {
  std::size_t bytes = matcher_.footprint();
  for (const auto& [id, member] : members_) {
    bytes += bytes_per_member + id.size() + bytes_of_subscription(member.subscription) +
             (member.target.size() * bytes_per_partition);
  }
  return bytes;
}

}  // namespace paceline
