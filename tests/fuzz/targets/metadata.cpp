// Metadata deltas, as a broker receives them and as a controller reads them from its log.

#include "config/topic_settings.h"
#include "metadata/checked_apply.h"
#include "metadata/operation.h"
#include "tests/fuzz/targets/input.h"
#include "tests/fuzz/targets/small_cluster.h"

namespace paceline::fuzz {
namespace {

// What a broker does with an image without asking first whether it can.
void use_image(const Image& image) {
  std::size_t partitions = 0;
  image.for_each_topic([&](const Topic& topic) {
    TopicSettings::from(image.topic_layers(topic));
    for (std::int32_t index = 0; index < topic.partition_count; ++index, ++partitions)
      image.partition(topic, index);
  });
  if (const OperationRecord* operation = running_operation(image))
    moves_under_way(image, *operation);
  INVARIANT(partitions == image.partition_count(), "a partition belongs to no topic");
}

void run_metadata(std::string_view input) {
  Image image = small_cluster();
  for (const Bytes& piece : pieces_of(input)) {
    const auto delta = decode<MetadataDelta>(piece.from(1));
    if (!delta) continue;
    check_round_trip(*delta);
    const bool is_snapshot = piece.data()[0] != 0;
    const auto next =
        checked_apply(is_snapshot ? Image{} : image, *delta, successor(image.index()));
    if (!next) continue;
    image = *next;
    use_image(image);
    const auto copy = checked_apply({}, image.snapshot(), image.index());
    INVARIANT(copy && copy->snapshot() == image.snapshot(), "a snapshot is not the image");
  }
}

Seeds metadata_seeds() {
  const MetadataDelta whole = small_cluster().snapshot();
  TopicRecord changed = whole.topics.front();
  changed.settings = {{"retention.ms", "1000"}, {"compression.type", "lz4"}};
  const auto delta = [](const MetadataDelta& change) { return piece(0, text_of(encode(change))); };
  const std::string removal = delta({.removed_topics = {changed.id}});
  const PartitionRecord& record = whole.partitions.front();
  MetadataDelta operated{.cluster = whole.cluster,
                         .events = {{.serial = 1, .partition = record.id, .old_isr = record.isr}},
                         .planned_moves = {{{record.id, record.replicas, record.replicas}}}};
  operated.cluster->operation = {.most_at_once = 1, .begun = 1};
  return {delta(operated) + removal,
          piece(1, text_of(encode(whole))),
          delta({.topics = {changed}}),
          delta({.cluster = whole.cluster, .brokers = {whole.brokers.front()}}),
          delta({.partitions = {whole.partitions.front()}}),
          removal + removal + delta({.topics = whole.topics, .partitions = whole.partitions})};
}

}  // namespace

const Target metadata_target{"metadata", run_metadata, metadata_seeds};

}  // namespace paceline::fuzz
