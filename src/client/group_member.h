#pragma once

#include "client/coordinator_client.h"
#include "client/group_offsets.h"
#include "client/range_assignment.h"

namespace paceline {

struct MemberOptions {
  std::string group;
  std::vector<std::string> topics;
  std::optional<std::string> instance;  // Makes the member static.
  Duration session_timeout = 45s;
  Duration rebalance_timeout = 60s;
  Duration heartbeat_interval = 1s;
  Duration request_timeout = 10s;
  Duration topic_check_interval = 5s;  // How often a leader looks for new partitions.
};

struct MemberShare {
  std::string member;
  std::int32_t generation = 0;
  NamedPartitions partitions;
};

enum class Revocation : std::uint8_t {
  rebalance,  // The group waits for this member, so a commit made now still counts.
  evicted,    // The group went on without it, and others may have its partitions already.
};

// Any call may commit, leave or destroy the member. Assignments and revocations alternate.
class MemberHandler {
 public:
  virtual ~MemberHandler() = default;
  virtual void on_assigned(const MemberShare& share) = 0;

  // All partitions are taken away. The member rejoins once no commit is outstanding.
  virtual void on_revoked(Revocation reason) = 0;

  // For what a retry cannot mend, such as FENCED_INSTANCE_ID. The member has stopped for good.
  virtual void on_group_error(const Refusal& error) = 0;
};

// A consumer in a group of the classic protocol, with eager rebalances and range assignment. It
// begins to join when it is made, and waits through outages. Destroying it tells the group nothing,
// which is how a static member keeps its place.
class GroupMember {
 public:
  GroupMember(ClusterClient& cluster, MemberHandler& handler, MemberOptions options);

  // Asks for the offsets of the assigned partitions until there is an answer. `done` is dropped if
  // they are revoked first.
  void fetch_offsets(Callback<NamedOffsets> done);

  // One attempt, which is worth repeating after coordinator trouble. No answer is reported as
  // REQUEST_TIMED_OUT. A commit that failed may still have been stored, in whole or in part.
  void commit(const NamedOffsets& offsets, Callback<Refusable<>> done);

  // Waits for outstanding commits, then tries for one request timeout. The handler hears no more.
  void leave(Callback<Refusable<>> done);

 private:
  enum class State : std::uint8_t { to_join, joining, stable, to_leave, leaving, stopped };

  void enter(State state, Duration delay = {});
  void take_step();
  template <typename Request, typename OnAnswer>
  void call(Request request, Duration timeout, OnAnswer on_answer);
  void recover_from(const Refusal& fault);

  void join();
  void on_joined(JoinGroupResponse response);
  void count_partitions(Callback<Result<TopicSizes>> done);
  void sync(std::int32_t generation, std::vector<SyncGroupRequest::Assignment> assignments);
  void on_synced(std::int32_t generation, const Bytes& assignment);
  void send_heartbeat();
  void check_topics();
  void rejoin(Revocation reason);
  void send_leave();

  ClusterClient& cluster_;
  MemberHandler& handler_;
  MemberOptions options_;
  CoordinatorClient coordinator_;

  State state_ = State::to_join;
  std::string member_;
  std::optional<std::int32_t> generation_;  // Set while the group would take our commits.
  NamedPartitions partitions_;
  TopicSizes shared_out_;  // Empty unless this member leads the generation.
  int outstanding_commits_ = 0;
  Callback<Refusable<>> on_left_;
  Instant leave_deadline_;

  Timer next_step_;
  Timer next_topic_check_;
  Lifetime this_state_;  // Ends with each change of state, so that late answers are ignored.
  Lifetime lifetime_;
};

}  // namespace paceline
