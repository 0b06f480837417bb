#pragma once

#include "metadata/image.h"

// A cluster begins in generation 0, and each quorum that an operator seeds begins the next. Old
// metadata cannot tell which numbers were handed out after it, so each generation counts from a
// start that the one before could not have reached.

namespace paceline {

enum class Generation : std::int32_t {};

inline constexpr std::int32_t epochs_per_generation = 1'000'000;
inline constexpr Generation last_generation{2000};  // Its epochs still fit 32 bits.

constexpr Generation generation_of_epoch(std::int32_t epoch) {
  return Generation{std::max(epoch, 0) / epochs_per_generation};
}

inline Generation generation_of(const Image& image) {
  return generation_of_epoch(image.cluster().controller_epoch);
}

constexpr std::int32_t first_controller_epoch_of(Generation generation) {
  return raw(generation) * epochs_per_generation;
}

constexpr LeaderEpoch first_leader_epoch_of(Generation generation) {
  return LeaderEpoch{raw(generation) * epochs_per_generation};
}

// Broker epochs are taken from the index.
constexpr MetadataIndex first_metadata_index_of(Generation generation) {
  return MetadataIndex{raw(generation) * std::int64_t{1'000'000'000'000}};
}

constexpr ProducerId first_producer_id_of(Generation generation) {
  return ProducerId{raw(generation) * std::int64_t{1'000'000'000'000}};
}

inline Result<Generation> generation_after(Generation generation) {
  if (generation >= last_generation)
    return failure("the cluster has used all of its {} generations", last_generation);
  return successor(generation);
}

// The same metadata as the start of that generation.
inline Image moved_to(Generation generation, Image image) {
  ClusterRecord cluster = image.cluster();
  cluster.controller.reset();
  cluster.controller_epoch = first_controller_epoch_of(generation);
  cluster.next_producer_id = std::max(cluster.next_producer_id, first_producer_id_of(generation));
  image.apply({.cluster = cluster}, first_metadata_index_of(generation));
  return image;
}

}  // namespace paceline
