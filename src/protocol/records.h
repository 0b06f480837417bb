#pragma once

#include <optional>

#include "protocol/batch.h"
#include "protocol/writer.h"

namespace paceline {

// The most that one batch may decompress to. Clients cut batches far below this.
inline constexpr std::size_t max_decompressed_batch_size = 128 * mib;

// Views into the buffer of the RecordReader that returned it.
struct Record {
  std::int32_t offset_delta = 0;
  Timestamp timestamp = no_timestamp;
  std::optional<ByteView> key;
  std::optional<ByteView> value;
  std::int32_t header_count = 0;
  ByteView headers;  // Still encoded.
};

// Walks the records of an untrusted batch.
class RecordReader {
 public:
  static Refusable<RecordReader> open(const Batch& batch);

  std::size_t uncompressed_size() const { return plain_.size(); }

  // Empty after the last record, and at a malformed one.
  std::optional<Record> next();

  // After `next` came back empty: whether the records were well formed, as many as the header
  // says, and followed by nothing.
  bool was_well_formed() const { return records_left_ == 0 && rest_.empty(); }

 private:
  RecordReader(const BatchHeader& header, Bytes plain);

  BatchHeader header_;
  Bytes plain_;
  ByteView rest_;
  std::int32_t records_left_;
};

// The batch with only these of its records, which keep their offsets. It spans the same offsets,
// and keeps the base timestamp of `header`.
Batch thinned_batch(BatchHeader header, std::span<const Record> records);

// A batch that stands for offsets whose records compaction has removed.
Batch gap_batch(Offset base, Offset end, LeaderEpoch epoch);
inline bool is_gap(const BatchHeader& header) {
  return header.record_count == 0 && !header.is_idempotent();
}

class BatchBuilder {
 public:
  // Takes the producer's identity, the sequence and the codec from `header`, and fills in the rest.
  explicit BatchBuilder(const BatchHeader& header = {});

  // Gives the record the next offset.
  void add(const Record& record);

  std::int32_t record_count() const { return header_.record_count; }
  std::size_t uncompressed_size() const { return BatchHeader::encoded_size + body_.size(); }

  Batch finish() &&;

 private:
  BatchHeader header_;
  Writer body_;
};

}  // namespace paceline
