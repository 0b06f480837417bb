#pragma once

#include "coordinator/holding.h"
#include "coordinator/topic_matcher.h"
#include "protocol/consumer_group_describe.h"
#include "protocol/leave_group.h"

namespace paceline {

// The members of a group under the newer protocol. The coordinator divides the partitions, and each
// member moves towards its target with its own heartbeats, while the others go on consuming.
class ConsumerGroup {
 public:
  // What can be judged without the group.
  static Refusable<> check(const ConsumerGroupHeartbeatRequest& request, const Caller& caller,
                           const GroupSettings& settings);

  // `member` is empty for the entries that concern the whole group.
  Result<> replay(EntryType type, const std::string& member, const std::optional<Bytes>& value);
  void resume(GroupStep& step);

  Refusable<ConsumerGroupHeartbeatResponse> heartbeat(GroupStep& step,
                                                      const ConsumerGroupHeartbeatRequest& request,
                                                      const Caller& caller);
  Refusable<> admit_commit(const std::string& member, std::int32_t epoch, std::int16_t version,
                           const std::vector<PartitionId>& partitions) const;
  Refusable<> admit_fetch(const std::optional<std::string>& member, std::int32_t epoch) const;

  // For an operator, who removes members with the classic protocol's request.
  LeaveGroupResponse evict(GroupStep& step, const std::vector<LeaveGroupRequest::Member>& leavers);

  void on_time(GroupStep& step);
  static void erase_entries(GroupStep& step);

  bool is_empty() const { return members_.empty(); }
  std::optional<Timestamp> emptied_at() const { return stamp_.emptied_at; }
  std::set<std::string> subscribed_topics(const GroupWorld& world);

  std::string_view state_name() const;
  ConsumerGroupDescribeResponse::Group describe(const GroupWorld& world) const;
  std::size_t footprint(std::size_t bytes_per_member) const;

 private:
  struct Member {
    SubscriptionValue subscription;
    PartitionSet target;
    Holding holding;
    Instant expires;
    std::optional<Instant> revokes_by;
  };
  using Members = std::map<std::string, Member>;

  Refusable<Members::iterator> find_member(const ConsumerGroupHeartbeatRequest& request);
  Members::iterator find_instance(const std::optional<std::string>& instance);
  Refusable<Members::iterator> admit(GroupStep& step, const ConsumerGroupHeartbeatRequest& request);
  Refusable<ConsumerGroupHeartbeatResponse> leave(GroupStep& step,
                                                  const ConsumerGroupHeartbeatRequest& request);
  void subscribe(GroupStep& step, Members::iterator member, SubscriptionValue next);
  bool reconcile(GroupStep& step, Members::iterator member,
                 const std::optional<PartitionSet>& owned);
  void remove(GroupStep& step, Members::iterator member);
  static void erase_entries_of(GroupStep& step, const std::string& member);

  std::vector<Uuid> topics_of(const Member& member, const GroupWorld& world);
  std::string assignor(const GroupSettings& settings) const;
  void raise_epoch(GroupStep& step);
  void update_targets(GroupStep& step);

  GroupEpochValue stamp_{.epoch = 1};
  std::int32_t target_epoch_ = 1;  // The group epoch for which the targets were worked out.
  Members members_;
  PartitionSet held_;  // By any member, whether assigned or being revoked.
  TopicMatcher matcher_;
  std::uint64_t topics_version_ = 0;  // When the subscriptions were last looked up.
  Instant rests_until_;
};

}  // namespace paceline
