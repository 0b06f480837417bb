// The part of Scenario that reaches into the nodes' disks.

#include "sim/check/keyed_history.h"
#include "tests/scenarios/scenario.h"

namespace paceline::sim {

void Scenario::cut_power(const Nodes& ids) {
  for (const NodeId id : ids) node(id).cut_power(Loss::everything);
}

void Scenario::cut_power_keeping(NodeId id, std::size_t records) {
  SimDisk& files = node(id).host().disk();
  const std::string directory = directory_of(id);
  const std::string segment = directory + '/' + segments_in(*files.inspect(directory)).at(0).name;
  std::string kept = files.read_file(segment);
  kept.resize(sound_batches_in(kept).at(records - 1).end());
  cut_power({id});
  files.write_file(fmt::format("{}/{}.topic", directory, partition().id.topic.to_string()), "");
  files.write_file(segment, kept);
}

void Scenario::wipe(NodeId id) {
  for (const std::string& directory : node(id).plan().directories()) node(id).wipe(directory);
}

void Scenario::rot(NodeId id, PartitionId in, Offset offset, std::size_t byte_of_batch) {
  SimDisk& files = node(id).host().disk();
  const std::string directory = cluster_.find_replica(id, in).value();
  for (const SegmentFile& segment : segments_in(*files.inspect(directory))) {
    for (const PlacedBatch& batch : sound_batches_in(segment.contents->in(Layer::platter))) {
      if (batch.header.base_offset != offset) continue;
      stage_.timeline.note("rot on {} at offset {}", host_of(id), offset);
      return files.contents_of(directory + '/' + segment.name)
          .flip_bit(batch.position + byte_of_batch, 0);
    }
  }
  ADD_FAILURE() << "the batch is not on the platter";
}

std::string Scenario::directory_of(NodeId id, std::int32_t index) {
  return cluster_.find_replica(id, partition(index).id).value();
}

Values Scenario::stored(NodeId id, std::int32_t index) {
  auto log = cluster_.read_replica(id, partition(index).id);
  return log ? common_contents({std::move(*log)}).value().values : Values{};
}

Values Scenario::stored_with_keys(NodeId id) {
  Values records;
  const auto log = cluster_.read_replica(id, partition().id);
  for (const auto& [offset, record] : log ? records_of(*log).value() : KeyedLog{})
    records.push_back(record.value ? record.key + "=" + *record.value : record.key);
  return records;
}

}  // namespace paceline::sim
