#include "coordinator/classic_group.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "coordinator/leavers.h"
#include "protocol/consumer_messages.h"

namespace paceline {
namespace {

constexpr std::int16_t first_join_with_invitation = 4;
constexpr std::int16_t first_join_that_can_skip_assignment = 9;

// Each protocol of a joiner is compared with each of every member.
constexpr std::size_t most_protocols = 64;

std::string new_member_id(GroupStep& step, const JoinGroupRequest& request, const Caller& caller) {
  // The whole must stay a legal string, and the cut must not split a character.
  constexpr std::size_t longest_prefix = 1000;
  const std::string prefix = request.instance.value_or(caller.client_id);
  const Uuid id = Uuid::generate(step.world.random);
  return fmt::format("{}-{:08x}-{:04x}-{:04x}-{:04x}-{:012x}",
                     prefix.size() <= longest_prefix ? prefix : "member", id.high >> 32,
                     (id.high >> 16) & 0xffff, id.high & 0xffff, id.low >> 48,
                     id.low & 0xffff'ffff'ffff);
}

std::size_t bytes_of_protocols(const std::vector<JoinGroupRequest::Protocol>& protocols) {
  std::size_t bytes = 0;
  for (const auto& [name, metadata] : protocols)
    bytes += bytes_per_node + name.size() + metadata.size();
  return bytes;
}

}  // namespace

ClassicGroup::ClassicGroup(const ClassicGroupValue& stored)
    : state_(stored.members.empty() ? State::empty : State::stable),
      changed_at_(stored.changed_at),
      protocol_type_(stored.protocol_type),
      protocol_(stored.protocol),
      generation_(stored.generation),
      leader_(stored.leader.value_or("")),
      is_stored_(true) {
  for (const auto& member : stored.members) {
    members_[member.id] = {member.instance,
                           member.client_id,
                           member.host,
                           member.rebalance_timeout_ms,
                           member.session_timeout_ms,
                           {{protocol_.value_or(""), Bytes::copy_of(member.metadata.view())}},
                           Bytes::copy_of(member.assignment.view())};
  }
}

void ClassicGroup::resume(GroupStep& step) {
  for (auto& [id, member] : members_) renew(step, member);
}

Bytes ClassicGroup::Member::metadata_for(const std::optional<std::string>& protocol) const {
  const auto found = std::ranges::find(protocols, protocol, &JoinGroupRequest::Protocol::name);
  return found != protocols.end() ? found->metadata : Bytes{};
}

ClassicGroup::Members::iterator ClassicGroup::find_instance(
    const std::optional<std::string>& instance) {
  if (!instance) return members_.end();
  return std::ranges::find(members_, instance,
                           [](const auto& entry) -> auto& { return entry.second.instance; });
}

Refusable<ClassicGroup::Members::iterator> ClassicGroup::find_member(
    const std::string& id, const std::optional<std::string>& instance) {
  const auto member = members_.find(id);
  if (member != members_.end() && (!instance || member->second.instance == instance)) return member;
  return refusal(find_instance(instance) != members_.end() ? ErrorCode::fenced_instance_id
                                                           : ErrorCode::unknown_member_id);
}

std::set<std::string> ClassicGroup::common_protocols(const std::string& ignored_member) const {
  std::optional<std::set<std::string>> common;
  for (const auto& [id, member] : members_) {
    if (id == ignored_member) continue;
    std::set<std::string> own;
    for (const auto& protocol : member.protocols) {
      if (!common || common->contains(protocol.name)) own.insert(protocol.name);
    }
    common = std::move(own);
  }
  return common.value_or(std::set<std::string>{});
}

std::string ClassicGroup::elect_protocol() const {
  const std::set<std::string> candidates = common_protocols();
  std::map<std::string, int> votes;
  for (const auto& [id, member] : members_) {
    const auto choice = std::ranges::find_if(
        member.protocols, [&](const auto& protocol) { return candidates.contains(protocol.name); });
    if (choice != member.protocols.end()) ++votes[choice->name];
  }
  INVARIANT(!votes.empty(), "a group's members have no protocol in common");
  return std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; })->first;
}

Duration ClassicGroup::longest_rebalance_timeout() const {
  std::int32_t longest = 0;
  for (const auto& [id, member] : members_)
    longest = std::max(longest, member.rebalance_timeout_ms);
  return from_millis(longest);
}

Refusable<> ClassicGroup::check_join(const GroupStep& step, const JoinGroupRequest& request) const {
  const auto own = std::ranges::find_if(members_, [&](const auto& entry) {
    return request.member.empty() ? request.instance && entry.second.instance == request.instance
                                  : entry.first == request.member;
  });
  const bool is_member = own != members_.end();
  const std::size_t had = is_member ? bytes_of_protocols(own->second.protocols) : 0;
  if ((!is_member &&
       (members_.size() >= step.world.settings.most_classic_members || step.world.is_full())) ||
      bytes_of_protocols(request.protocols) > had + step.room) {
    return refusal(ErrorCode::group_max_size_reached);
  }
  bool fits = !request.protocol_type.empty() && !request.protocols.empty() &&
              request.protocols.size() <= most_protocols &&
              (members_.empty() || request.protocol_type == protocol_type_);
  if (fits && members_.size() > (is_member ? 1 : 0)) {
    const std::set<std::string> common = common_protocols(is_member ? own->first : "");
    fits = std::ranges::any_of(
        request.protocols, [&](const auto& protocol) { return common.contains(protocol.name); });
  }
  return fits ? Refusable<>{} : refusal(ErrorCode::inconsistent_group_protocol);
}

void ClassicGroup::join(GroupStep& step, const JoinGroupRequest& request, const Caller& caller,
                        Answer<JoinGroupResponse> answer) {
  if (const auto allowed = check_join(step, request); !allowed)
    return step.reply(std::move(answer), std::unexpected(allowed.error()));
  std::string id = request.member;
  if (id.empty()) {
    if (const auto old = find_instance(request.instance); old != members_.end())
      return replace_instance(step, old, request, caller, std::move(answer));
    id = new_member_id(step, request, caller);
    // A client that gives up on its join and tries again would otherwise leave a member behind.
    if (!request.instance && caller.version >= first_join_with_invitation) {
      invited_[id] = step.wake_after(from_millis(request.session_timeout_ms));
      return step.reply(std::move(answer),
                        JoinGroupResponse{.error = ErrorCode::member_id_required, .member = id});
    }
  } else if (request.instance || invited_.erase(id) == 0) {
    const auto member = find_member(id, request.instance);
    if (!member) return step.reply(std::move(answer), std::unexpected(member.error()));
    return rejoin(step, *member, request, std::move(answer));
  }
  protocol_type_ = request.protocol_type;
  if (members_.empty()) leader_ = id;
  take_in(step, members_[id] = {request.instance, caller.client_id, caller.host}, request,
          std::move(answer));
  rebalance(step);
}

void ClassicGroup::take_in(GroupStep& step, Member& member, const JoinGroupRequest& request,
                           Answer<JoinGroupResponse> answer) {
  member.session_timeout_ms = request.session_timeout_ms;
  member.rebalance_timeout_ms =
      request.rebalance_timeout_ms < 0 ? request.session_timeout_ms : request.rebalance_timeout_ms;
  // Copies, since a slice would keep the whole of the connection's buffer alive.
  member.protocols = request.protocols;
  for (auto& protocol : member.protocols)
    protocol.metadata = Bytes::copy_of(protocol.metadata.view());
  dismiss(step, member, ErrorCode::rebalance_in_progress);
  member.joining = std::move(answer);
}

void ClassicGroup::rejoin(GroupStep& step, Members::iterator member,
                          const JoinGroupRequest& request, Answer<JoinGroupResponse> answer) {
  // It may only have missed our reply. A leader also joins when it sees the topics change.
  const bool is_repeat =
      member->second.protocols == request.protocols &&
      (state_ == State::syncing || (state_ == State::stable && member->first != leader_));
  if (is_repeat) {
    renew(step, member->second);
    return step.reply(std::move(answer), join_response(member->first));
  }
  take_in(step, member->second, request, std::move(answer));
  rebalance(step);
}

void ClassicGroup::replace_instance(GroupStep& step, Members::iterator old,
                                    const JoinGroupRequest& request, const Caller& caller,
                                    Answer<JoinGroupResponse> answer) {
  reached(Mark::static_member_replaced);
  const std::string id = new_member_id(step, request, caller);
  const std::string old_leader = leader_;
  if (leader_ == old->first) leader_ = id;
  dismiss(step, old->second, ErrorCode::fenced_instance_id);
  Member& member = members_[id] = std::move(old->second);
  members_.erase(old);
  member.client_id = caller.client_id;
  member.host = caller.host;
  take_in(step, member, request, std::move(answer));
  if (state_ != State::stable || elect_protocol() != protocol_) return rebalance(step);

  store(step);
  JoinGroupResponse response = join_response(id);
  if (caller.version >= first_join_that_can_skip_assignment) {
    response.skip_assignment = id == leader_;
  } else {
    // Or it would divide the work again, and nobody would hear of it.
    response.leader = old_leader;
    response.members.clear();
  }
  step.reply(std::exchange(member.joining, nullptr), std::move(response));
}

void ClassicGroup::renew(GroupStep& step, Member& member) {
  member.expires = step.wake_after(from_millis(member.session_timeout_ms));
}

void ClassicGroup::dismiss(GroupStep& step, Member& member, ErrorCode reason) {
  step.reply(std::exchange(member.joining, nullptr), refusal(reason));
  step.reply(std::exchange(member.syncing, nullptr), refusal(reason));
  renew(step, member);
}

void ClassicGroup::dismiss_waiters(GroupStep& step, ErrorCode reason) {
  for (auto& [id, member] : members_) dismiss(step, member, reason);
}

void ClassicGroup::remove(GroupStep& step, Members::iterator member) {
  dismiss(step, member->second, ErrorCode::unknown_member_id);
  members_.erase(member);
}

template <typename Predicate>
bool ClassicGroup::remove_if(GroupStep& step, Predicate is_gone) {
  const std::size_t before = members_.size();
  for (auto next = members_.begin(); next != members_.end();) {
    if (const auto member = next++; is_gone(member->second)) remove(step, member);
  }
  return members_.size() < before;
}

void ClassicGroup::rebalance(GroupStep& step) {
  if (state_ == State::joining) {
    // The member with the longest timeout may just have left.
    if (deadline_ && !gathers_until_)
      deadline_ = std::min(*deadline_, step.wake_after(longest_rebalance_timeout()));
    return complete_join_if_all_came(step);
  }
  for (auto& [id, member] : members_) {
    if (member.syncing) {
      step.reply(std::exchange(member.syncing, nullptr), refusal(ErrorCode::rebalance_in_progress));
      renew(step, member);
    }
  }
  if (std::exchange(state_, State::joining) == State::empty) {
    members_gathered_ = members_.size();
    gathers_until_ = step.world.now + longest_rebalance_timeout();
    deadline_ = step.wake_after(step.world.settings.first_rebalance_delay);
    return;
  }
  deadline_ = step.wake_after(longest_rebalance_timeout());
  complete_join_if_all_came(step);
}

void ClassicGroup::complete_join_if_all_came(GroupStep& step) {
  const auto has_come = [](const auto& entry) { return entry.second.joining != nullptr; };
  if (state_ == State::joining && !gathers_until_ && invited_.empty() &&
      std::ranges::all_of(members_, has_come))
    complete_join(step);
}

void ClassicGroup::complete_join(GroupStep& step) {
  gathers_until_.reset();
  // A static member keeps its place until its session ends.
  remove_if(step, [](const Member& member) { return !member.joining && !member.instance; });
  const Member* leader = find_in(members_, leader_);
  if (!members_.empty() && (leader == nullptr || !leader->joining)) {
    const auto present = std::ranges::find_if(
        members_, [](const auto& entry) { return entry.second.joining != nullptr; });
    if (present == members_.end()) {
      deadline_ = step.wake_after(std::max<Duration>(longest_rebalance_timeout(), 100ms));
      return;
    }
    leader_ = present->first;
  }
  generation_ = generation_ == INT32_MAX ? 1 : generation_ + 1;
  changed_at_ = step.world.wall_time;
  if (members_.empty()) {
    state_ = State::empty;
    protocol_.reset();
    leader_.clear();
    deadline_.reset();
    return store(step);
  }
  state_ = State::syncing;
  protocol_ = elect_protocol();
  deadline_ = step.wake_after(longest_rebalance_timeout());
  for (auto& [id, member] : members_) {
    member.owes_sync = member.joining != nullptr;
    if (!member.joining) continue;
    step.reply(std::exchange(member.joining, nullptr), join_response(id));
    renew(step, member);
  }
}

JoinGroupResponse ClassicGroup::join_response(const std::string& member) const {
  JoinGroupResponse response{.generation = generation_,
                             .protocol_type = protocol_type_,
                             .protocol = protocol_,
                             .leader = leader_,
                             .member = member};
  if (member != leader_) return response;
  for (const auto& [id, other] : members_)
    response.members.push_back({id, other.instance, other.metadata_for(protocol_)});
  return response;
}

void ClassicGroup::sync(GroupStep& step, const SyncGroupRequest& request,
                        Answer<SyncGroupResponse> answer) {
  const auto refuse_with = [&](ErrorCode code) { step.reply(std::move(answer), refusal(code)); };
  const auto found = find_member(request.member, request.instance);
  if (!found) return refuse_with(found.error().code);
  if (request.generation != generation_) return refuse_with(ErrorCode::illegal_generation);
  if (request.protocol_type.value_or(protocol_type_) != protocol_type_ ||
      (request.protocol && request.protocol != protocol_))
    return refuse_with(ErrorCode::inconsistent_group_protocol);
  if (state_ == State::joining) return refuse_with(ErrorCode::rebalance_in_progress);

  Member& asker = (*found)->second;
  if (state_ == State::syncing && request.member == leader_) {
    std::size_t had = 0;
    std::size_t wanted = 0;
    for (const auto& [id, member] : members_) had += member.assignment.size();
    for (const auto& share : request.assignments) wanted += share.assignment.size();
    if (wanted > had + step.room) return refuse_with(ErrorCode::group_max_size_reached);
    for (auto& [id, member] : members_) member.assignment = {};
    for (const auto& [id, assignment] : request.assignments) {
      if (Member* member = find_in(members_, id))
        member->assignment = Bytes::copy_of(assignment.view());
    }
    state_ = State::stable;
    store(step);
  }
  dismiss(step, asker, ErrorCode::rebalance_in_progress);
  asker.owes_sync = false;
  asker.syncing = std::move(answer);
  if (state_ != State::stable) return;
  for (auto& [id, member] : members_) {
    if (!member.syncing) continue;
    step.reply(std::exchange(member.syncing, nullptr),
               SyncGroupResponse{.protocol_type = protocol_type_,
                                 .protocol = protocol_,
                                 .assignment = member.assignment});
    renew(step, member);
  }
}

Refusable<> ClassicGroup::heartbeat(GroupStep& step, const HeartbeatRequest& request) {
  Member& member = TRY(find_member(request.member, request.instance))->second;
  if (request.generation != generation_) return refusal(ErrorCode::illegal_generation);
  renew(step, member);
  return state_ == State::joining ? refusal(ErrorCode::rebalance_in_progress) : Refusable<>{};
}

LeaveGroupResponse ClassicGroup::leave(GroupStep& step,
                                       const std::vector<LeaveGroupRequest::Member>& leavers) {
  const std::size_t before = members_.size();
  LeaveGroupResponse response = remove_leavers(
      members_, leavers, [](const Member& member) -> auto& { return member.instance; },
      [&](Members::iterator member) { remove(step, member); });
  for (auto& result : response.members) {
    if (invited_.erase(result.id) > 0) result.error = ErrorCode::none;
  }
  members_.size() < before ? rebalance(step) : complete_join_if_all_came(step);
  return response;
}

Refusable<> ClassicGroup::admit_commit(GroupStep& step, const std::string& member,
                                       const std::optional<std::string>& instance,
                                       std::int32_t generation) {
  // From a tool, or a consumer that assigns its own partitions.
  if (generation < 0 && is_empty()) return {};
  Member& committer = TRY(find_member(member, instance))->second;
  if (generation != generation_) return refusal(ErrorCode::illegal_generation);
  if (state_ == State::syncing) return refusal(ErrorCode::rebalance_in_progress);
  renew(step, committer);
  return {};
}

void ClassicGroup::on_time(GroupStep& step) {
  const Instant now = step.world.now;
  std::erase_if(invited_, [&](const auto& entry) { return entry.second <= now; });
  const auto is_waiting = [](const Member& member) { return member.joining || member.syncing; };
  if (remove_if(step, [&](const Member& member) {
        return member.expires <= now && !is_waiting(member);
      })) {
    reached(Mark::group_member_expired);
    rebalance(step);
  }
  complete_join_if_all_came(step);
  if (deadline_ && *deadline_ <= now) on_deadline(step);

  if (deadline_) step.wake_by(*deadline_);
  for (const auto& [id, expires] : invited_) step.wake_by(expires);
  for (const auto& [id, member] : members_) {
    if (!is_waiting(member)) step.wake_by(member.expires);
  }
}

void ClassicGroup::on_deadline(GroupStep& step) {
  deadline_.reset();
  const Instant now = step.world.now;
  if (state_ != State::joining) {
    if (remove_if(step, [](const Member& member) { return member.owes_sync; })) rebalance(step);
  } else if (gathers_until_ > now &&
             std::exchange(members_gathered_, members_.size()) < members_.size()) {
    deadline_ = std::min(now + step.world.settings.first_rebalance_delay, *gathers_until_);
  } else {
    complete_join(step);
  }
}

void ClassicGroup::store(GroupStep& step) {
  ClassicGroupValue value{protocol_type_, generation_, protocol_, std::nullopt, changed_at_};
  if (!leader_.empty()) value.leader = leader_;
  for (const auto& [id, member] : members_) {
    value.members.push_back({id, member.instance, member.client_id, member.host,
                             member.rebalance_timeout_ms, member.session_timeout_ms,
                             member.metadata_for(protocol_), member.assignment});
  }
  step.write(EntryType::classic_group, GroupKey{step.group}, value);
  is_stored_ = true;
}

void ClassicGroup::erase_entries(GroupStep& step) const {
  if (is_stored_) step.erase(EntryType::classic_group, GroupKey{step.group});
}

bool ClassicGroup::holds_consumers() const { return protocol_type_ == consumer_protocol_type; }

std::optional<std::set<std::string>> ClassicGroup::subscribed_topics() const {
  std::set<std::string> topics;
  if (is_empty()) return topics;
  if (!holds_consumers()) return std::nullopt;
  for (const auto& [id, member] : members_) {
    const auto subscription =
        decode_consumer_message<ConsumerSubscription>(member.protocols.front().metadata);
    if (!subscription) return std::nullopt;
    topics.insert(subscription->topics.begin(), subscription->topics.end());
  }
  return topics;
}

std::string_view ClassicGroup::state_name() const {
  constexpr std::array names{"Empty", "PreparingRebalance", "CompletingRebalance", "Stable"};
  return names.at(raw(state_));
}

DescribeGroupsResponse::Group ClassicGroup::describe() const {
  DescribeGroupsResponse::Group group{.state = std::string{state_name()},
                                      .protocol_type = protocol_type_};
  if (state_ == State::stable) group.protocol = protocol_.value_or("");
  for (const auto& [id, member] : members_) {
    const Bytes metadata = state_ == State::stable ? member.metadata_for(protocol_) : Bytes{};
    group.members.push_back(
        {id, member.instance, member.client_id, member.host, metadata, member.assignment});
  }
  return group;
}

std::size_t ClassicGroup::footprint(std::size_t bytes_per_member) const {
  std::size_t bytes = protocol_type_.size();
  for (const auto& [id, expires] : invited_) bytes += bytes_per_node + id.size();
  for (const auto& [id, member] : members_) {
    bytes += bytes_per_member + id.size() + member.instance.value_or("").size() +
             member.client_id.size() + bytes_of_protocols(member.protocols) +
             member.assignment.size();
  }
  return bytes;
}

}  // namespace paceline
