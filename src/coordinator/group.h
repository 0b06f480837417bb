#pragma once

#include <variant>

#include "coordinator/classic_group.h"
#include "coordinator/committed_offsets.h"
#include "coordinator/consumer_group.h"
#include "protocol/list_groups.h"
#include "protocol/offset_commit.h"
#include "protocol/offset_delete.h"

namespace paceline {

// A group's offsets, and its members under one protocol or the other. It changes protocol only
// while it has no members.
class Group {
 public:
  // Null under the other protocol.
  ClassicGroup* classic() { return std::get_if<ClassicGroup>(&members_); }
  ConsumerGroup* consumer() { return std::get_if<ConsumerGroup>(&members_); }

  // It must be empty, or under that protocol already.
  template <typename Members>
  Members& convert(GroupStep& step) {
    if (!std::holds_alternative<Members>(members_)) {
      std::visit([&](const auto& old) { old.erase_entries(step); }, members_);
      emptied_under_other_protocol_ = emptied_at();
      members_.emplace<Members>();
    }
    return std::get<Members>(members_);
  }

  bool is_empty() const;

  // Whether clients are told of it. If not, nothing of it is stored either.
  bool exists() const;

  // `key` is at the group id's end.
  Result<> replay(EntryType type, Reader& key, const StateEntry& entry);
  void resume(GroupStep& step);
  void on_time(GroupStep& step);

  Refusable<OffsetCommitResponse> commit(GroupStep& step, const OffsetCommitRequest& request,
                                         std::int16_t version,
                                         std::optional<ProducerIdentity> transaction);
  void end_transaction(const Marker& marker) {
    offsets_.end_transaction(marker.producer.id, marker.ending);
  }
  Refusable<std::vector<FetchedOffsets>> fetch(const GroupWorld& world,
                                               const OffsetFetchRequest::Group& request,
                                               bool require_stable);
  Refusable<OffsetDeleteResponse> delete_offsets(GroupStep& step,
                                                 const OffsetDeleteRequest& request);
  Refusable<> destroy(GroupStep& step);

  // Drops the offsets that have expired, and the group with them if it is empty.
  void expire(GroupStep& step);
  void forget_deleted_topics(GroupStep& step);

  ListGroupsResponse::Group listing(const std::string& id) const;
  const CommittedOffsets& offsets() const { return offsets_; }
  std::size_t member_footprint(std::size_t id_size) const;
  std::size_t offset_footprint(std::size_t id_size) const { return offsets_.footprint(id_size); }

 private:
  Refusable<> admit_commit(GroupStep& step, const OffsetCommitRequest& request,
                           std::int16_t version, const std::vector<PartitionId>& partitions,
                           bool is_transactional);
  std::optional<std::set<std::string>> subscribed_topics(const GroupWorld& world);
  Timestamp emptied_at() const;

  std::variant<ClassicGroup, ConsumerGroup> members_;
  CommittedOffsets offsets_;
  Timestamp emptied_under_other_protocol_ = no_timestamp;
};

}  // namespace paceline
