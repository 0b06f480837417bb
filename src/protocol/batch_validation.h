#pragma once

#include <vector>

#include "protocol/batch.h"

namespace paceline {

// What a topic demands of a produced batch.
struct BatchRules {
  std::size_t max_size = 0;
  std::size_t segment_size = 0;
  std::optional<Codec> codec;  // Empty keeps the producer's.
  bool log_append_time = false;
  std::int64_t max_millis_before = INT64_MAX;
  std::int64_t max_millis_after = INT64_MAX;
  bool needs_keys = false;

  friend bool operator==(const BatchRules&, const BatchRules&) = default;
};

struct BatchRefusal : Refusal {
  std::vector<std::int32_t> bad_records;  // Indexes in the batch; the first few only.
};

// The checks that need no topic and no checksum: one whole batch, of a kind that this version of
// Produce may carry.
Refusable<Batch> extract_produced_batch(const Bytes& records, std::int16_t produce_version);

// Checks the checksum and every record, and returns the batch to store. That is the producer's own
// bytes, unless the topic's rules or the records' offsets call for a change. `decompressed`, if
// given, is set to how many bytes had to be inflated, whatever the outcome.
std::expected<Batch, BatchRefusal> validate_batch(Batch batch, const BatchRules& rules,
                                                  Timestamp now,
                                                  std::size_t* decompressed = nullptr);

}  // namespace paceline
