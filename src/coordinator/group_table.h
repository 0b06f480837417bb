#pragma once

#include "coordinator/group.h"
#include "coordinator/reply_gate.h"
#include "inspection/inspect_broker.h"

namespace paceline {

// The groups of one partition of __consumer_offsets, while this broker leads it. It changes at
// once, and hands out the entries to append, but no reply shows a change before that is committed.
// If an entry cannot be appended, the table must be abandoned and another loaded from the log.
class GroupTable {
 public:
  using World = GroupWorld;
  static constexpr std::string_view cost_of_lost_entries =
      "groups go on without them, and may be given older offsets";

  explicit GroupTable(GroupWorld& world) : world_(world) {}
  GroupTable(const GroupTable&) = delete;
  GroupTable& operator=(const GroupTable&) = delete;
  ~GroupTable();

  // Loading. `log_end` is where the first new entry will go.
  Result<> replay(const StateEntry& entry);
  void resume(Offset log_end);

  // Requests

  void join(const JoinGroupRequest& request, const Caller& caller,
            Answer<JoinGroupResponse> answer);
  void sync(const SyncGroupRequest& request, Answer<SyncGroupResponse> answer);
  void heartbeat(const HeartbeatRequest& request, Answer<void> answer);
  void leave(const LeaveGroupRequest& request, Answer<LeaveGroupResponse> answer);
  void heartbeat(const ConsumerGroupHeartbeatRequest& request, const Caller& caller,
                 Answer<ConsumerGroupHeartbeatResponse> answer);
  void commit(const OffsetCommitRequest& request, std::int16_t version,
              Answer<OffsetCommitResponse> answer,
              std::optional<ProducerIdentity> transaction = {});
  void end_transaction(const Marker& marker, Answer<void> answer);
  void fetch(const OffsetFetchRequest::Group& request, Answer<std::vector<FetchedOffsets>> answer,
             bool require_stable = false);
  void delete_offsets(const OffsetDeleteRequest& request, Answer<OffsetDeleteResponse> answer);
  void delete_group(const std::string& id, Answer<void> answer);
  void describe_classic(const std::string& id, Answer<DescribeGroupsResponse::Group> answer);
  void describe_consumer(const std::string& id,
                         Answer<ConsumerGroupDescribeResponse::Group> answer);
  std::vector<ListGroupsResponse::Group> list() const;
  void inspect(std::vector<GroupStatus>& groups) const;

  // Other events

  // While it is false, what could only wait in vain is refused at once.
  void set_can_commit(bool can) { can_commit_ = can; }
  void on_topics_deleted();
  void on_time();
  void on_committed(Offset high_watermark) { gate_.open_up_to(high_watermark); }

  // Answers everyone who is waiting. The table is of no use afterwards.
  void abandon(ErrorCode reason);

  // Effects

  // Each inner list is one change, and is best kept in one batch.
  std::vector<std::vector<StateEntry>> take_changes() { return std::exchange(changes_, {}); }
  std::optional<Instant> next_deadline() const;

 private:
  struct Slot {
    Group group;
    Offset written_end{};
    std::optional<Instant> wake;
    std::size_t member_bytes = 0;
    std::size_t bytes = 0;
  };
  using Slots = std::map<std::string, Slot>;

  // Counting the members' memory takes time in proportion to their number.
  enum class Members : std::uint8_t { may_change, change_with_entries, stay };

  // A group that does not exist is given as a blank one, and is dropped again if it still is.
  void step(const std::string& id, Members members, Callback<Group&, GroupStep&> act);
  void step_each(Members members, const std::function<void(Group&, GroupStep&)>& act);
  void settle(Slots::iterator slot, Members members, GroupStep& step);

  GroupWorld& world_;
  Slots slots_;
  std::map<ProducerId, std::set<std::string>> in_transaction_;  // Groups with pending offsets.
  std::set<std::pair<Instant, std::string>> wakes_;
  std::optional<Instant> next_expiry_check_;
  bool can_commit_ = true;

  std::vector<std::vector<StateEntry>> changes_;
  Offset end_{};           // Of the log, once all the changes are in it.
  Offset vanished_end_{};  // Stands for `written_end` of every group that has no slot.
  ReplyGate gate_;
};

}  // namespace paceline
