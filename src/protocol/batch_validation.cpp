#include "protocol/batch_validation.h"

#include "protocol/records.h"

namespace paceline {
namespace {

constexpr std::int16_t first_produce_version_with_zstd = 7;
constexpr std::size_t most_bad_records_reported = 100;

Refusable<> check_size(const Batch& batch, const BatchRules& rules) {
  if (batch.bytes.size() > rules.max_size) {
    return refuse(ErrorCode::message_too_large,
                  "The batch has {} bytes, and the topic's max.message.bytes is {}.",
                  batch.bytes.size(), rules.max_size);
  }
  return {};
}

Refusable<> check_header(const Batch& batch, const BatchRules& rules) {
  const BatchHeader& header = batch.header;
  if (header.base_offset != Offset{0}) {
    return refuse(ErrorCode::invalid_record, "A produced batch must have base offset 0, not {}.",
                  header.base_offset);
  }
  TRY(check_size(batch, rules));
  if (!batch.checksum_matches()) {
    return refuse(ErrorCode::corrupt_message, "The batch does not match its checksum.");
  }
  if (header.record_count <= 0 || header.record_count - 1 != header.last_offset_delta) {
    return refuse(ErrorCode::invalid_record, "The batch counts {} records, but spans {} offsets.",
                  header.record_count, header.end_offset());
  }
  if (header.has(BatchHeader::control_bit)) {
    return refuse(ErrorCode::invalid_record, "Clients may not write control batches.");
  }
  if (header.has(BatchHeader::purge_time_bit)) {
    return refuse(ErrorCode::invalid_record, "Only compaction may set a batch's delete horizon.");
  }
  if (header.is_idempotent() && (header.base_sequence < 0 || raw(header.producer_epoch) < 0)) {
    return refuse(
        ErrorCode::invalid_record,
        "A batch with a producer id needs an epoch and a sequence that are not negative.");
  }
  if (header.is_transactional() && !header.is_idempotent()) {
    return refuse(ErrorCode::invalid_record, "A transactional batch needs a producer id.");
  }
  if (header.has(BatchHeader::log_append_time_bit)) {
    return refuse(ErrorCode::invalid_timestamp, "Only the broker may set LogAppendTime.");
  }
  return {};
}

struct Survey {
  Timestamp max_timestamp = no_timestamp;
  bool offsets_consecutive = true;
  std::vector<std::int32_t> out_of_time;
  std::vector<std::int32_t> keyless;
};

Refusable<Survey> survey(RecordReader records, const BatchRules& rules, Timestamp now) {
  Survey found;
  for (std::int32_t index = 0; const auto record = records.next(); ++index) {
    found.offsets_consecutive &= record->offset_delta == index;
    found.max_timestamp = std::max(found.max_timestamp, record->timestamp);
    if (rules.needs_keys && !record->key && found.keyless.size() < most_bad_records_reported)
      found.keyless.push_back(index);
    if (!rules.log_append_time && record->timestamp != no_timestamp &&
        (older_than(record->timestamp, now, rules.max_millis_before) ||
         older_than(now, record->timestamp, rules.max_millis_after)) &&
        found.out_of_time.size() < most_bad_records_reported) {
      found.out_of_time.push_back(index);
    }
  }
  if (!records.was_well_formed()) {
    return refuse(ErrorCode::invalid_record,
                  "The batch's records are malformed, or not as many as its header says.");
  }
  return found;
}

Batch rebuild(BatchHeader header, RecordReader records, Codec codec) {
  header.attributes =
      static_cast<std::int16_t>((header.attributes & ~BatchHeader::codec_bits) | raw(codec));
  BatchBuilder builder(header);
  while (const auto record = records.next()) builder.add(*record);
  return std::move(builder).finish();
}

Refusable<Batch> validate(Batch batch, const BatchRules& rules, Timestamp now,
                          std::vector<std::int32_t>& bad_records, std::size_t& decompressed) {
  TRY(check_header(batch, rules));
  const bool is_compressed = batch.header.codec() != Codec::none;
  // If it fails, we do not know how far it got.
  if (is_compressed) decompressed = max_decompressed_batch_size;
  const RecordReader records = TRY(RecordReader::open(batch));
  if (is_compressed) decompressed = records.uncompressed_size();
  // Compaction can lengthen every record's timestamp, and must still be able to read the result.
  constexpr std::size_t most_growth_per_record = 10;
  const auto count = std::min(static_cast<std::size_t>(batch.header.record_count), decompressed);
  if (is_compressed &&
      decompressed + (count * most_growth_per_record) > max_decompressed_batch_size)
    return refuse(ErrorCode::message_too_large, "The batch is too large once it is decompressed.");
  Survey found = TRY(survey(records, rules, now));
  if (!found.out_of_time.empty()) {
    bad_records = std::move(found.out_of_time);
    return refuse(ErrorCode::invalid_timestamp,
                  "A record's timestamp is further from the broker's clock than the topic's "
                  "message.timestamp.before.max.ms or message.timestamp.after.max.ms allows.");
  }

  if (!found.keyless.empty()) {
    bad_records = std::move(found.keyless);
    return refuse(ErrorCode::invalid_record, "A record of a compacted topic needs a key.");
  }

  const Codec codec = rules.codec.value_or(batch.header.codec());
  if (!found.offsets_consecutive || codec != batch.header.codec()) {
    batch = rebuild(batch.header, records, codec);
    TRY(check_size(batch, rules));
  }
  if (rules.log_append_time) batch.header.attributes |= BatchHeader::log_append_time_bit;
  if (rules.log_append_time || batch.header.max_timestamp != found.max_timestamp) {
    batch.header.max_timestamp = rules.log_append_time ? now : found.max_timestamp;
    batch.seal();
  }
  if (batch.bytes.size() > rules.segment_size) {
    return refuse(ErrorCode::record_list_too_large,
                  "The batch has {} bytes, and the topic's segment.bytes is {}.",
                  batch.bytes.size(), rules.segment_size);
  }
  return batch;
}

}  // namespace

Refusable<Batch> extract_produced_batch(const Bytes& records, std::int16_t produce_version) {
  const ByteView bytes = records.view();
  if (bytes.size() >= BatchHeader::length_prefix_size) {
    // A length that fits no message format is damage; a batch that is merely cut short is not.
    const auto length = load_big_endian<std::int32_t>(&bytes[8]);
    constexpr std::int32_t shortest_in_any_format = 14;
    const bool has_magic = bytes.size() > BatchHeader::magic_position;
    const int magic = has_magic ? bytes[BatchHeader::magic_position] : 0;
    if (length < shortest_in_any_format || magic > BatchHeader::supported_magic ||
        (magic == BatchHeader::supported_magic &&
         length < std::int32_t{BatchHeader::encoded_size - BatchHeader::length_prefix_size})) {
      return refuse(ErrorCode::corrupt_message, "The batch's header is damaged.");
    }
  }
  auto batch = Batch::first_in(records);
  if (!batch || batch->bytes.size() != records.size()) {
    return refuse(ErrorCode::invalid_record,
                  "A partition's records must be exactly one whole batch with magic 2.");
  }
  if (batch->header.codec() == Codec::zstd && produce_version < first_produce_version_with_zstd) {
    return refuse(ErrorCode::unsupported_compression_type,
                  "zstd needs Produce version {} or later.", first_produce_version_with_zstd);
  }
  return std::move(*batch);
}

std::expected<Batch, BatchRefusal> validate_batch(Batch batch, const BatchRules& rules,
                                                  Timestamp now, std::size_t* decompressed) {
  std::vector<std::int32_t> bad_records;
  std::size_t unwanted = 0;
  auto valid = validate(std::move(batch), rules, now, bad_records,
                        decompressed != nullptr ? *decompressed : unwanted);
  if (!valid) return std::unexpected(BatchRefusal{valid.error(), std::move(bad_records)});
  return std::move(*valid);
}

}  // namespace paceline
