#include "coordinator/group.h"

#include "base/marks.h"
#include "protocol/consumer_messages.h"
#include "protocol/fields.h"

namespace paceline {
namespace {

constexpr std::size_t most_bytes_per_commit = 16 * mib;
constexpr std::int16_t first_commit_that_misses_groups = 9;

// Requests name a topic by id or by name, depending on their version.
const Topic* topic_named(const Image& image, const std::string& name, Uuid id) {
  return id.is_zero() ? image.find_topic(name) : image.find_topic(id);
}

ErrorCode check_partition(const Topic* topic, Uuid id, std::int32_t index) {
  if (topic == nullptr && !id.is_zero()) return ErrorCode::unknown_topic_id;
  const bool exists = topic != nullptr && index >= 0 && index < topic->partition_count;
  return exists ? ErrorCode::none : ErrorCode::unknown_topic_or_partition;
}

}  // namespace

bool Group::is_empty() const {
  return std::visit([](const auto& members) { return members.is_empty(); }, members_);
}

Timestamp Group::emptied_at() const {
  return std::visit([](const auto& members) { return members.emptied_at(); }, members_)
      .value_or(emptied_under_other_protocol_);
}

bool Group::exists() const {
  const auto* members = std::get_if<ClassicGroup>(&members_);
  return members == nullptr || !offsets_.empty() || members->has_had_members() ||
         members->expects_members();
}

Result<> Group::replay(EntryType type, Reader& key, const StateEntry& entry) {
  const std::optional<Bytes>& value = entry.value;
  std::string name;
  std::int32_t index = 0;
  if (type == EntryType::offset || type == EntryType::subscription || type >= EntryType::target)
    get(key, name);
  if (type == EntryType::offset) get(key, index);
  TRY(key.status());

  if (type == EntryType::offset) {
    auto offset = TRY(decode_value<OffsetValue>(type, value));
    if (entry.transaction && offset) {
      offsets_.replay_pending({name, index}, std::move(*offset), entry.transaction->id);
    } else {
      offsets_.replay({name, index}, std::move(offset));
    }
  } else if (type == EntryType::classic_group) {
    const auto stored = TRY(decode_value<ClassicGroupValue>(type, value));
    if (stored || classic() != nullptr) members_ = stored ? ClassicGroup(*stored) : ClassicGroup();
  } else if (value || consumer() != nullptr) {
    if (consumer() == nullptr) members_.emplace<ConsumerGroup>();
    TRY(consumer()->replay(type, name, value));
    if (!value && type == EntryType::group_epoch) members_.emplace<ClassicGroup>();
  }
  return {};
}

void Group::resume(GroupStep& step) {
  std::visit([&](auto& members) { members.resume(step); }, members_);
}

void Group::on_time(GroupStep& step) {
  std::visit([&](auto& members) { members.on_time(step); }, members_);
}

Refusable<> Group::admit_commit(GroupStep& step, const OffsetCommitRequest& request,
                                std::int16_t version, const std::vector<PartitionId>& partitions,
                                bool is_transactional) {
  // A producer that names no member relies on its transactional id to fence its predecessor.
  if (is_transactional && request.generation < 0 && request.member.empty() && !request.instance)
    return {};
  if (!exists() && request.generation >= 0) {
    return refusal(version >= first_commit_that_misses_groups ? ErrorCode::group_id_not_found
                                                              : ErrorCode::illegal_generation);
  }
  if (consumer() != nullptr)
    return consumer()->admit_commit(request.member, request.generation, version, partitions);
  auto admitted =
      classic()->admit_commit(step, request.member, request.instance, request.generation);
  // A producer cannot wait for a rebalance, and takes this error as fatal.
  if (is_transactional && !admitted && admitted.error().code == ErrorCode::rebalance_in_progress)
    return {};
  return admitted;
}

Refusable<OffsetCommitResponse> Group::commit(GroupStep& step, const OffsetCommitRequest& request,
                                              std::int16_t version,
                                              std::optional<ProducerIdentity> transaction) {
  const GroupWorld& world = step.world;
  OffsetCommitResponse response;
  std::vector<PartitionId> partitions;
  std::size_t size = 0;
  std::size_t growth = 0;
  for (const auto& wanted : request.topics) {
    const Topic* topic = topic_named(world.image, wanted.name, wanted.id);
    response.topics.push_back({wanted.name, wanted.id});
    for (const auto& partition : wanted.partitions) {
      const std::size_t metadata_size = partition.metadata ? partition.metadata->size() : 0;
      ErrorCode error = check_partition(topic, wanted.id, partition.index);
      if (error == ErrorCode::none && metadata_size > world.settings.most_metadata_bytes)
        error = ErrorCode::offset_metadata_too_large;
      response.topics.back().partitions.push_back({partition.index, error});
      if (error != ErrorCode::none) continue;
      partitions.push_back({topic->id, partition.index});
      size += step.group.size() + topic->name.size() + metadata_size;
      growth += offsets_.growth({topic->name, partition.index}, metadata_size, step.group.size(),
                                transaction ? std::optional{transaction->id} : std::nullopt);
    }
  }
  if (partitions.empty()) return response;
  Refusable<> admitted = admit_commit(step, request, version, partitions, transaction.has_value());
  if (!admitted) reached(Mark::commit_fenced);
  if (admitted && (size > most_bytes_per_commit ||
                   (growth > 0 && world.bytes_used + growth > world.most_bytes)))
    admitted = refusal(ErrorCode::invalid_commit_offset_size);

  std::optional<Timestamp> expires_at;
  if (request.retention_ms >= 0)
    expires_at = Timestamp{raw(world.wall_time) + to_millis(from_millis(request.retention_ms))};
  auto id = partitions.begin();
  for (std::size_t t = 0; t < request.topics.size(); ++t) {
    for (std::size_t p = 0; p < request.topics[t].partitions.size(); ++p) {
      ErrorCode& error = response.topics[t].partitions[p].error;
      if (error != ErrorCode::none) continue;
      const Topic& topic = *world.image.find_topic((id++)->topic);
      const auto& [index, offset, leader_epoch, metadata] = request.topics[t].partitions[p];
      if (!admitted) {
        error = admitted.error().code;
        continue;
      }
      offsets_.commit(
          step, {topic.name, index},
          {offset, leader_epoch, metadata.value_or(""), world.wall_time, topic.id, expires_at},
          transaction);
    }
  }
  return response;
}

Refusable<std::vector<FetchedOffsets>> Group::fetch(const GroupWorld& world,
                                                    const OffsetFetchRequest::Group& request,
                                                    bool require_stable) {
  if (consumer() != nullptr) TRY(consumer()->admit_fetch(request.member, request.member_epoch));
  if (!request.topics) return offsets_.all(world.image, require_stable);
  std::vector<FetchedOffsets> topics;
  // Each offset once, or a small request could ask for a huge reply.
  std::set<PartitionId> seen;
  for (const WantedOffsets& wanted : *request.topics) {
    const Topic* topic = topic_named(world.image, wanted.name, wanted.id);
    auto& results = topics.emplace_back(FetchedOffsets{wanted.name, wanted.id}).partitions;
    for (const std::int32_t index : wanted.partitions) {
      if (topic != nullptr && !seen.insert({topic->id, index}).second) continue;
      results.push_back(offsets_.find(topic, index, require_stable));
      if (topic == nullptr && !wanted.id.is_zero())
        results.back().error = ErrorCode::unknown_topic_id;
    }
  }
  return topics;
}

std::optional<std::set<std::string>> Group::subscribed_topics(const GroupWorld& world) {
  if (consumer() != nullptr) return consumer()->subscribed_topics(world);
  return classic()->subscribed_topics();
}

Refusable<OffsetDeleteResponse> Group::delete_offsets(GroupStep& step,
                                                      const OffsetDeleteRequest& request) {
  if (!exists()) return refusal(ErrorCode::group_id_not_found);
  if (!is_empty() && classic() != nullptr && !classic()->holds_consumers())
    return refusal(ErrorCode::non_empty_group);
  const auto subscribed = subscribed_topics(step.world);
  OffsetDeleteResponse response;
  for (const auto& wanted : request.topics) {
    const Topic* topic = step.world.image.find_topic(wanted.name);
    response.topics.push_back({wanted.name});
    for (const auto& [index] : wanted.partitions) {
      ErrorCode error = check_partition(topic, {}, index);
      if (error == ErrorCode::none && (!subscribed || subscribed->contains(wanted.name)))
        error = ErrorCode::group_subscribed_to_topic;
      if (error == ErrorCode::none) offsets_.erase(step, {wanted.name, index});
      response.topics.back().partitions.push_back({index, error});
    }
  }
  return response;
}

Refusable<> Group::destroy(GroupStep& step) {
  if (!exists()) return refuse(ErrorCode::group_id_not_found, "The group does not exist.");
  if (!is_empty()) return refuse(ErrorCode::non_empty_group, "The group has members.");
  offsets_.erase_all(step);
  std::visit([&](const auto& members) { members.erase_entries(step); }, members_);
  members_.emplace<ClassicGroup>();
  return {};
}

void Group::expire(GroupStep& step) {
  forget_deleted_topics(step);
  const GroupWorld& world = step.world;
  const auto subscribed = subscribed_topics(world);
  if (!subscribed) return;
  // A group that has been idle for long must not lose its place the moment that its members go.
  const Timestamp emptied = emptied_at();
  offsets_.erase_if(step, [&](const CommittedOffsets::Place& place, const OffsetValue& value) {
    if (subscribed->contains(place.first)) return false;
    if (value.expires_at) return *value.expires_at <= world.wall_time;
    return older_than(std::max(value.committed_at, emptied), world.wall_time,
                      world.settings.retention_millis);
  });
  if (offsets_.empty() && (classic() == nullptr || !classic()->expects_members()))
    std::ignore = destroy(step);
}

void Group::forget_deleted_topics(GroupStep& step) {
  offsets_.erase_if(step, [&](const CommittedOffsets::Place& /*place*/, const OffsetValue& value) {
    return step.world.image.find_topic(value.topic) == nullptr;
  });
}

ListGroupsResponse::Group Group::listing(const std::string& id) const {
  const auto* members = std::get_if<ClassicGroup>(&members_);
  if (members != nullptr)
    return {id, members->protocol_type(), std::string{members->state_name()}, "classic"};
  return {id, std::string{consumer_protocol_type},
          std::string{std::get<ConsumerGroup>(members_).state_name()}, "consumer"};
}

std::size_t Group::member_footprint(std::size_t id_size) const {
  // The group's id counts for each member, since each member's entries repeat it.
  const std::size_t per_member = (4 * bytes_per_node) + id_size;
  return std::visit([&](const auto& members) { return members.footprint(per_member); }, members_);
}

}  // namespace paceline
