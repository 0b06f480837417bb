#include "coordinator/committed_offsets.h"

#include "base/ranges.h"

namespace paceline {
namespace {

std::size_t bytes_of_offset(const CommittedOffsets::Place& place, std::size_t metadata_size) {
  return bytes_per_node + sizeof(OffsetValue) + place.first.size() + metadata_size;
}

}  // namespace

std::size_t CommittedOffsets::growth(const Place& place, std::size_t metadata_size,
                                     std::size_t group_id_size) const {
  const OffsetValue* old = find_in(offsets_, place);
  if (old == nullptr) return bytes_of_offset(place, metadata_size) + group_id_size;
  return metadata_size - std::min(metadata_size, old->metadata.size());
}

void CommittedOffsets::replay(const Place& place, std::optional<OffsetValue> value) {
  if (const auto old = offsets_.extract(place))
    bytes_ -= bytes_of_offset(place, old.mapped().metadata.size());
  if (!value) return;
  bytes_ += bytes_of_offset(place, value->metadata.size());
  offsets_.emplace(place, std::move(*value));
}

void CommittedOffsets::commit(GroupStep& step, const Place& place, OffsetValue value) {
  step.write(EntryType::offset, OffsetKey{step.group, place.first, place.second}, value);
  replay(place, std::move(value));
}

void CommittedOffsets::erase(GroupStep& step, const Place& place) {
  if (!offsets_.contains(place)) return;
  step.erase(EntryType::offset, OffsetKey{step.group, place.first, place.second});
  replay(place, std::nullopt);
}

void CommittedOffsets::erase_if(
    GroupStep& step, const std::function<bool(const Place&, const OffsetValue&)>& is_unwanted) {
  std::vector<Place> unwanted;
  for (const auto& [place, value] : offsets_) {
    if (is_unwanted(place, value)) unwanted.push_back(place);
  }
  for (const Place& place : unwanted) erase(step, place);
}

FetchedOffsets::Partition CommittedOffsets::find(const Topic* topic, std::int32_t index) const {
  const OffsetValue* value =
      topic != nullptr ? find_in(offsets_, Place{topic->name, index}) : nullptr;
  if (value == nullptr || value->topic != topic->id) return {.index = index};
  return {index, value->offset, value->leader_epoch, value->metadata};
}

std::vector<FetchedOffsets> CommittedOffsets::all(const Image& image) const {
  std::vector<FetchedOffsets> topics;
  for (const auto& [place, value] : offsets_) {
    const Topic* topic = image.find_topic(value.topic);
    if (topic == nullptr) continue;
    if (topics.empty() || topics.back().id != topic->id) topics.push_back({topic->name, topic->id});
    topics.back().partitions.push_back(find(topic, place.second));
  }
  return topics;
}

}  // namespace paceline
