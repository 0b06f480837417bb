#include "coordinator/committed_offsets.h"

#include <ranges>
#include "base/ranges.h"

namespace paceline {
namespace {

std::size_t bytes_of_offset(const CommittedOffsets::Place& place, std::size_t metadata_size) {
  return bytes_per_node + sizeof(OffsetValue) + place.first.size() + metadata_size;
}

}  // namespace

std::size_t CommittedOffsets::growth(const Place& place, std::size_t metadata_size,
                                     std::size_t group_id_size,
                                     std::optional<ProducerId> transaction) const {
  const OffsetValue* old = find_in(offsets_, place);
  // A full coordinator still lets one transaction at a time replace an offset.
  if (old == nullptr ||
      (transaction && pending_.contains(place) &&
       !contains(pending_.at(place) | std::views::transform(&Pending::producer), *transaction)))
    return bytes_of_offset(place, metadata_size) + group_id_size;
  return metadata_size - std::min(metadata_size, old->metadata.size());
}

void CommittedOffsets::note_added(const Place& place, const OffsetValue& value) {
  ++count_;
  bytes_ += bytes_of_offset(place, value.metadata.size());
}

void CommittedOffsets::note_removed(const Place& place, const OffsetValue& value) {
  --count_;
  bytes_ -= bytes_of_offset(place, value.metadata.size());
}

void CommittedOffsets::set(const Place& place, std::optional<OffsetValue> value) {
  if (const auto old = offsets_.extract(place)) note_removed(place, old.mapped());
  if (value) note_added(place, offsets_.emplace(place, std::move(*value)).first->second);
}

void CommittedOffsets::replay(const Place& place, std::optional<OffsetValue> value) {
  if (const auto overtaken = pending_.extract(place)) {
    for (const Pending& pending : overtaken.mapped()) note_removed(place, pending.value);
  }
  set(place, std::move(value));
}

void CommittedOffsets::replay_pending(const Place& place, OffsetValue value, ProducerId producer) {
  std::vector<Pending>& queue = pending_[place];
  if (const auto own = std::ranges::find(queue, producer, &Pending::producer); own != queue.end()) {
    note_removed(place, own->value);
    queue.erase(own);
  }
  note_added(place, queue.emplace_back(producer, std::move(value)).value);
}

void CommittedOffsets::commit(GroupStep& step, const Place& place, OffsetValue value,
                              std::optional<ProducerIdentity> transaction) {
  step.write(EntryType::offset, OffsetKey{step.group, place.first, place.second}, value);
  step.entries.back().transaction = transaction;
  transaction ? replay_pending(place, std::move(value), transaction->id)
              : replay(place, std::move(value));
}

void CommittedOffsets::end_transaction(ProducerId producer, Ending ending) {
  for (auto& [place, queue] : pending_) {
    const auto own = std::ranges::find(queue, producer, &Pending::producer);
    if (own == queue.end()) continue;
    if (ending == Ending::commit) set(place, own->value);
    const auto first_gone = ending == Ending::commit ? queue.begin() : own;
    for (auto gone = first_gone; gone <= own; ++gone) note_removed(place, gone->value);
    queue.erase(first_gone, std::next(own));
  }
  std::erase_if(pending_, [](const auto& entry) { return entry.second.empty(); });
}

void CommittedOffsets::erase(GroupStep& step, const Place& place) {
  if (!offsets_.contains(place) && !pending_.contains(place)) return;
  step.erase(EntryType::offset, OffsetKey{step.group, place.first, place.second});
  replay(place, std::nullopt);
}

void CommittedOffsets::erase_all(GroupStep& step) {
  while (!pending_.empty()) erase(step, Place{pending_.begin()->first});
  erase_if(step, [](const auto&, const auto&) { return true; });
}

void CommittedOffsets::erase_if(
    GroupStep& step, const std::function<bool(const Place&, const OffsetValue&)>& is_unwanted) {
  std::vector<Place> unwanted;
  for (const auto& [place, value] : offsets_) {
    if (is_unwanted(place, value) && !pending_.contains(place)) unwanted.push_back(place);
  }
  for (const Place& place : unwanted) erase(step, place);
}

FetchedOffsets::Partition CommittedOffsets::find(const Topic* topic, std::int32_t index,
                                                 bool require_stable) const {
  if (topic == nullptr) return {.index = index};
  const Place place{topic->name, index};
  if (require_stable && pending_.contains(place))
    return {.index = index, .error = ErrorCode::unstable_offset_commit};
  const OffsetValue* value = find_in(offsets_, place);
  if (value == nullptr || value->topic != topic->id) return {.index = index};
  return {index, value->offset, value->leader_epoch, value->metadata};
}

std::vector<FetchedOffsets> CommittedOffsets::all(const Image& image, bool require_stable) const {
  std::vector<FetchedOffsets> topics;
  for (const auto& [place, value] : offsets_) {
    const Topic* topic = image.find_topic(value.topic);
    if (topic == nullptr) continue;
    if (topics.empty() || topics.back().id != topic->id) topics.push_back({topic->name, topic->id});
    topics.back().partitions.push_back(find(topic, place.second, require_stable));
  }
  return topics;
}

}  // namespace paceline
