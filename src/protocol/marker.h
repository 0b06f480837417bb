#pragma once

#include <optional>

#include "protocol/batch.h"

namespace paceline {

// One epoch of a producer. A later epoch shuts the earlier ones out.
struct ProducerIdentity {
  ProducerId id{-1};
  ProducerEpoch epoch{-1};

  friend bool operator==(const ProducerIdentity&, const ProducerIdentity&) = default;
};

// The numbers are Kafka's.
enum class Ending : std::uint8_t { abort = 0, commit = 1 };

// Ends a producer's open transaction in one partition.
struct Marker {
  ProducerIdentity producer;
  Ending ending = Ending::abort;
  LeaderEpoch coordinator_epoch{};
};

Batch marker_batch(const Marker& marker, Timestamp now);

// Nothing if the batch is not a marker.
std::optional<Marker> marker_in(const Batch& batch);

}  // namespace paceline
