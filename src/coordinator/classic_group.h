#pragma once

#include <map>
#include <set>

#include "coordinator/group_step.h"
#include "protocol/describe_groups.h"
#include "protocol/heartbeat.h"
#include "protocol/join_group.h"
#include "protocol/leave_group.h"
#include "protocol/sync_group.h"

namespace paceline {

// The members of a group under the classic protocol: all of them join, one of them divides the
// work, and each then collects its share. A generation is stored once its shares are known.
class ClassicGroup {
 public:
  ClassicGroup() = default;
  explicit ClassicGroup(const ClassicGroupValue& stored);

  // After loading, each member gets a whole session to find us.
  void resume(GroupStep& step);

  void join(GroupStep& step, const JoinGroupRequest& request, const Caller& caller,
            Answer<JoinGroupResponse> answer);
  void sync(GroupStep& step, const SyncGroupRequest& request, Answer<SyncGroupResponse> answer);
  Refusable<> heartbeat(GroupStep& step, const HeartbeatRequest& request);
  LeaveGroupResponse leave(GroupStep& step, const std::vector<LeaveGroupRequest::Member>& leavers);
  Refusable<> admit_commit(GroupStep& step, const std::string& member,
                           const std::optional<std::string>& instance, std::int32_t generation);
  void on_time(GroupStep& step);

  // Answers whoever is waiting for a rebalance.
  void dismiss_waiters(GroupStep& step, ErrorCode reason);
  void erase_entries(GroupStep& step) const;

  bool is_empty() const { return state_ == State::empty; }
  bool expects_members() const { return !invited_.empty(); }
  bool has_had_members() const { return !protocol_type_.empty(); }
  bool holds_consumers() const;
  std::optional<Timestamp> emptied_at() const { return is_empty() ? changed_at_ : std::nullopt; }

  // Nothing if that cannot be told.
  std::optional<std::set<std::string>> subscribed_topics() const;

  std::string_view state_name() const;
  const std::string& protocol_type() const { return protocol_type_; }
  DescribeGroupsResponse::Group describe() const;
  std::size_t footprint(std::size_t bytes_per_member) const;

 private:
  enum class State : std::uint8_t { empty, joining, syncing, stable };
  using Protocols = std::vector<JoinGroupRequest::Protocol>;

  struct Member {
    std::optional<std::string> instance;
    std::string client_id;
    std::string host;
    std::int32_t rebalance_timeout_ms = 0;
    std::int32_t session_timeout_ms = 0;
    Protocols protocols;
    Bytes assignment;
    Instant expires;  // But not while it waits for us.
    bool owes_sync = false;
    Answer<JoinGroupResponse> joining;
    Answer<SyncGroupResponse> syncing;

    Bytes metadata_for(const std::optional<std::string>& protocol) const;
  };
  using Members = std::map<std::string, Member>;

  Refusable<> check_join(const GroupStep& step, const JoinGroupRequest& request) const;
  Refusable<Members::iterator> find_member(const std::string& id,
                                           const std::optional<std::string>& instance);
  Members::iterator find_instance(const std::optional<std::string>& instance);
  std::set<std::string> common_protocols(const std::string& ignored_member = {}) const;
  std::string elect_protocol() const;
  Duration longest_rebalance_timeout() const;

  void rejoin(GroupStep& step, Members::iterator member, const JoinGroupRequest& request,
              Answer<JoinGroupResponse> answer);
  void replace_instance(GroupStep& step, Members::iterator old, const JoinGroupRequest& request,
                        const Caller& caller, Answer<JoinGroupResponse> answer);
  static void take_in(GroupStep& step, Member& member, const JoinGroupRequest& request,
                      Answer<JoinGroupResponse> answer);
  static void renew(GroupStep& step, Member& member);
  static void dismiss(GroupStep& step, Member& member, ErrorCode reason);
  void remove(GroupStep& step, Members::iterator member);
  template <typename Predicate>
  bool remove_if(GroupStep& step, Predicate is_gone);

  void rebalance(GroupStep& step);
  void complete_join_if_all_came(GroupStep& step);
  void on_deadline(GroupStep& step);
  void complete_join(GroupStep& step);
  JoinGroupResponse join_response(const std::string& member) const;
  void store(GroupStep& step);

  State state_ = State::empty;
  std::optional<Timestamp> changed_at_;
  std::string protocol_type_;
  std::optional<std::string> protocol_;
  std::int32_t generation_ = 0;
  std::string leader_;
  Members members_;
  std::map<std::string, Instant> invited_;  // Given an id, and expected to join with it by then.
  bool is_stored_ = false;

  std::optional<Instant> deadline_;  // For joining, or else for collecting shares.

  // An empty group waits a little for more members, and again each time that some have come.
  std::optional<Instant> gathers_until_;
  std::size_t members_gathered_ = 0;
};

}  // namespace paceline
