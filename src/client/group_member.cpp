#include "client/group_member.h"

#include "base/ranges.h"
#include "protocol/consumer_messages.h"
#include "protocol/heartbeat.h"
#include "protocol/leave_group.h"

namespace paceline {
namespace {

template <typename Response>
ErrorCode first_error_in(const Response& response) {
  return response.error;
}

template <typename Response>
Refusable<> outcome_of(const Answered<Response>& response) {
  if (!response) {
    const Error& error = response.error().error;
    const bool lasting = error.code == std::errc::not_supported;
    return refuse(lasting ? ErrorCode::unsupported_version : ErrorCode::request_timed_out, "{}",
                  error.message);
  }
  const ErrorCode code = first_error_in(*response);
  if (code != ErrorCode::none) return refuse(code, "{}", name_of(code));
  return {};
}

}  // namespace

GroupMember::GroupMember(ClusterClient& cluster, MemberHandler& handler, MemberOptions options)
    : cluster_(cluster),
      handler_(handler),
      options_(std::move(options)),
      coordinator_(cluster, options_.group),
      next_step_(cluster.loop(), [this] { take_step(); }),
      next_topic_check_(cluster.loop(), [this] { check_topics(); }) {
  enter(State::to_join);
}

void GroupMember::enter(State state, Duration delay) {
  state_ = state;
  this_state_.renew();
  next_topic_check_.cancel();
  next_step_.arm(delay);
}

void GroupMember::take_step() {
  if (state_ == State::stable) return send_heartbeat();
  if (state_ == State::leaving) return send_leave();
  if (outstanding_commits_ > 0) return;
  if (state_ == State::to_join) return join();
  if (state_ == State::to_leave) {
    generation_.reset();
    leave_deadline_ = cluster_.loop().now() + options_.request_timeout;
    coordinator_.abandon_requests();  // The LeaveGroup would otherwise wait behind a JoinGroup.
    enter(State::leaving);
  }
}

// `on_answer` gets the outcome and the response, unless the state has changed meanwhile.
template <typename Request, typename OnAnswer>
void GroupMember::call(Request request, Duration timeout, OnAnswer on_answer) {
  using Response = typename Request::Response;
  coordinator_.send(std::move(request), timeout,
                    this_state_.guard([this, on_answer = std::move(on_answer)](
                                          Answered<Response> response) mutable {
                      const Refusable<> outcome = outcome_of(response);
                      if (!outcome && is_coordinator_trouble(outcome.error().code))
                        coordinator_.forget();
                      on_answer(outcome, std::move(response).value_or(Response{}));
                    }));
}

void GroupMember::recover_from(const Refusal& fault) {
  const ErrorCode code = fault.code;
  if (code == ErrorCode::unknown_member_id) member_.clear();
  if (code == ErrorCode::unknown_member_id || code == ErrorCode::illegal_generation) {
    return rejoin(Revocation::evicted);
  }
  if (code == ErrorCode::rebalance_in_progress) return rejoin(Revocation::rebalance);
  if (is_coordinator_trouble(code) || code == ErrorCode::unknown_server_error) {
    const Duration backoff = cluster_.options().retry_backoff;
    return state_ == State::stable ? next_step_.arm(backoff) : enter(State::to_join, backoff);
  }
  generation_.reset();
  enter(State::stopped);
  handler_.on_group_error(fault);
}

void GroupMember::rejoin(Revocation reason) {
  const bool had_share = state_ == State::stable;
  if (reason == Revocation::evicted) generation_.reset();
  enter(State::to_join, had_share ? Duration{} : cluster_.options().retry_backoff);
  if (had_share) handler_.on_revoked(reason);
}

void GroupMember::join() {
  enter(State::joining);
  generation_.reset();
  shared_out_.clear();
  const Bytes subscription = encode_consumer_message(ConsumerSubscription{options_.topics});
  JoinGroupRequest request{
      .group = options_.group,
      .session_timeout_ms = static_cast<std::int32_t>(to_millis(options_.session_timeout)),
      .rebalance_timeout_ms = static_cast<std::int32_t>(to_millis(options_.rebalance_timeout)),
      .member = member_,
      .instance = options_.instance,
      .protocol_type = std::string{consumer_protocol_type},
      .protocols = {{std::string{range_protocol}, subscription}}};
  call(std::move(request), options_.rebalance_timeout + options_.request_timeout,
       [this](const Refusable<>& outcome, JoinGroupResponse response) {
         if (outcome) return on_joined(std::move(response));
         if (outcome.error().code != ErrorCode::member_id_required) {
           return recover_from(outcome.error());
         }
         member_ = response.member;
         enter(State::to_join);
       });
}

void GroupMember::on_joined(JoinGroupResponse response) {
  member_ = response.member;
  if (response.leader != member_) return sync(response.generation, {});
  shared_out_ = topics_wanted_by(response.members);
  count_partitions([this, response = std::move(response)](Result<TopicSizes> counts) {
    if (!counts) return enter(State::to_join, cluster_.options().retry_backoff);
    shared_out_ = std::move(*counts);
    // A static leader that has come back finds the partitions shared out already.
    if (response.skip_assignment) return sync(response.generation, {});
    sync(response.generation, share_out_ranges(response.members, shared_out_));
  });
}

void GroupMember::count_partitions(Callback<Result<TopicSizes>> done) {
  MetadataRequest request{.allow_auto_creation = false};
  request.topics.emplace();
  for (const auto& [topic, count] : shared_out_) request.topics->push_back({.name = topic});
  auto on_metadata = [this,
                      done = std::move(done)](const Result<MetadataResponse>& metadata) mutable {
    if (!metadata) return done(std::unexpected(metadata.error()));
    TopicSizes counts = shared_out_;
    for (const auto& topic : metadata->topics) {
      std::int32_t* count = topic.name ? find_in(counts, *topic.name) : nullptr;
      if (count != nullptr) *count = static_cast<std::int32_t>(topic.partitions.size());
    }
    done(std::move(counts));
  };
  cluster_.fetch_metadata(std::move(request), {.total = 3s, .per_attempt = 1s},
                          this_state_.guard(std::move(on_metadata)));
}

void GroupMember::sync(std::int32_t generation,
                       std::vector<SyncGroupRequest::Assignment> assignments) {
  SyncGroupRequest request{.group = options_.group,
                           .generation = generation,
                           .member = member_,
                           .instance = options_.instance,
                           .protocol_type = std::string{consumer_protocol_type},
                           .protocol = std::string{range_protocol},
                           .assignments = std::move(assignments)};
  call(std::move(request), options_.rebalance_timeout + options_.request_timeout,
       [this, generation](const Refusable<>& outcome, const SyncGroupResponse& response) {
         if (!outcome) return recover_from(outcome.error());
         on_synced(generation, response.assignment);
       });
}

void GroupMember::on_synced(std::int32_t generation, const Bytes& assignment) {
  partitions_.clear();
  // A member that the leader left out gets no bytes at all.
  if (!assignment.empty()) {
    const auto share = decode_consumer_message<ConsumerAssignment>(assignment);
    if (!share) {
      return recover_from({ErrorCode::corrupt_message, "the leader's assignment is malformed"});
    }
    for (const auto& topic : share->topics) {
      // A static member that comes back with other topics is handed its old assignment.
      if (!contains(options_.topics, topic.name)) {
        return enter(State::to_join, cluster_.options().retry_backoff);
      }
      for (const std::int32_t index : topic.partitions) partitions_.insert({topic.name, index});
    }
  }
  generation_ = generation;
  enter(State::stable, options_.heartbeat_interval);
  if (!shared_out_.empty()) next_topic_check_.arm(options_.topic_check_interval);
  handler_.on_assigned({member_, generation, partitions_});
}

void GroupMember::send_heartbeat() {
  call(HeartbeatRequest{options_.group, *generation_, member_, options_.instance},
       options_.request_timeout, [this](const Refusable<>& outcome, const HeartbeatResponse&) {
         if (!outcome) return recover_from(outcome.error());
         next_step_.arm(options_.heartbeat_interval);
       });
}

// The coordinator of a classic group knows nothing of partitions, so new ones stay unread until
// the leader asks for a rebalance.
void GroupMember::check_topics() {
  count_partitions([this](const Result<TopicSizes>& counts) {
    if (counts && *counts != shared_out_) return rejoin(Revocation::rebalance);
    next_topic_check_.arm(options_.topic_check_interval);
  });
}

void GroupMember::fetch_offsets(Callback<NamedOffsets> done) {
  if (state_ != State::stable) return;
  call(make_offset_fetch(options_.group, partitions_), options_.request_timeout,
       [this, done = std::move(done)](const Refusable<>& outcome,
                                      const OffsetFetchResponse& response) mutable {
         if (outcome) return done(offsets_in(response));
         const ErrorCode code = outcome.error().code;
         if (!is_coordinator_trouble(code) && code != ErrorCode::unknown_server_error) {
           return recover_from(outcome.error());
         }
         coordinator_.forget();
         fetch_offsets(std::move(done));
       });
}

void GroupMember::commit(const NamedOffsets& offsets, Callback<Refusable<>> done) {
  if (!generation_) {
    return cluster_.loop().post(lifetime_.guard([done = std::move(done)]() mutable {
      done(refuse(ErrorCode::rebalance_in_progress, "the group has gone on without this member"));
    }));
  }
  OffsetCommitRequest request = make_offset_commit(options_.group, offsets);
  request.generation = *generation_;
  request.member = member_;
  request.instance = options_.instance;
  ++outstanding_commits_;
  auto on_answer =
      [this, done = std::move(done)](const Answered<OffsetCommitResponse>& response) mutable {
        --outstanding_commits_;
        if (state_ == State::to_join || state_ == State::to_leave) next_step_.arm_within({});
        const Refusable<> outcome = outcome_of(response);
        if (!outcome && is_coordinator_trouble(outcome.error().code)) coordinator_.forget();
        done(outcome);
      };
  coordinator_.send(std::move(request), options_.request_timeout, std::move(on_answer));
}

void GroupMember::leave(Callback<Refusable<>> done) {
  INVARIANT(!on_left_, "a member is told to leave twice");
  on_left_ = std::move(done);
  // Whoever fenced us has the instance id now, and must not be removed in our place.
  if (state_ == State::stopped) member_.clear();
  enter(State::to_leave);
}

void GroupMember::send_leave() {
  const auto finish = [this](const Refusable<>& outcome) {
    enter(State::stopped);
    std::exchange(on_left_, nullptr)(outcome);
  };
  if (member_.empty()) return finish({});
  LeaveGroupRequest request{
      .group = options_.group, .member = member_, .members = {{member_, options_.instance}}};
  call(std::move(request), leave_deadline_ - cluster_.loop().now(),
       [this, finish](const Refusable<>& outcome, const LeaveGroupResponse&) {
         const Duration backoff = cluster_.options().retry_backoff;
         if (outcome || !is_coordinator_trouble(outcome.error().code) ||
             cluster_.loop().now() + 2 * backoff >= leave_deadline_) {
           return finish(outcome);
         }
         next_step_.arm(backoff);
       });
}

}  // namespace paceline
