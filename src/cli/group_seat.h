#pragma once

#include "client/consumer.h"
#include "client/group_member.h"

namespace paceline {

// The place of `paceline consume` in a group. It points a consumer at the partitions that the group
// hands out, and commits what has reached standard output. The consumer's handler must print every
// record that it is given.
class GroupSeat final : private MemberHandler {
 public:
  using StartOf = std::function<StartPosition(std::int32_t partition)>;

  // `start_of` is for a partition without a committed offset.
  GroupSeat(ClusterClient& cluster, Consumer& consumer, const std::string& group, std::string topic,
            StartOf start_of, Callback<Error> on_failure);

  // Stops reading, commits and leaves. It fails if printed records are left uncommitted.
  void leave(Callback<Result<>> done);

 private:
  void on_assigned(const MemberShare& share) override;
  void on_revoked(Revocation reason) override;
  void on_group_error(const Refusal& error) override;

  void note_progress();
  void release_partitions();
  void commit_progress();
  void on_commit_failed(const Refusal& error);

  Loop& loop_;
  Consumer& consumer_;
  std::string group_;
  std::string topic_;
  StartOf start_of_;
  Callback<Error> on_failure_;
  GroupMember member_;

  NamedPartitions partitions_;
  NamedOffsets flushed_;
  NamedOffsets committed_;
  bool committing_ = false;
  std::optional<Instant> last_chance_;  // For a commit, once the partitions have been released.
  Result<> last_commit_;
  Timer next_commit_;
};

}  // namespace paceline
