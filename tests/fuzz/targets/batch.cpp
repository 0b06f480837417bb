// A byte that picks the topic's rules, and then the records of a Produce request.

#include "protocol/batch_validation.h"
#include "protocol/records.h"
#include "tests/fuzz/targets/input.h"

namespace paceline::fuzz {
namespace {

constexpr int codec_count = 5;
constexpr int topic_codec_bits = 0x07;
constexpr int append_time_bit = 0x08;
constexpr int strict_time_bit = 0x10;
constexpr int old_client_bit = 0x20;
constexpr int compress_bit = 0x40;  // The body is plain, so that mutations reach the records.

Bytes resealed(const Bytes& records, bool compresses) {
  std::string text = text_of(records);
  const auto header = BatchHeader::parse(records.view());
  if (!header) return records;
  if (compresses && header->codec() != Codec::none && raw(header->codec()) < codec_count) {
    text.resize(BatchHeader::encoded_size);
    text += text_of(compress(header->codec(), records.view().subspan(BatchHeader::encoded_size)));
  }
  Batch batch{*header, bytes_of(text)};
  batch.seal();
  return batch.bytes;
}

bool same_field(const std::optional<ByteView>& a, const std::optional<ByteView>& b) {
  return a.has_value() == b.has_value() && (!a || as_text(*a) == as_text(*b));
}

void check_stored(const Batch& sent, const Bytes& bytes, const BatchRules& rules, Timestamp now) {
  const auto stored = Batch::first_in(bytes);
  INVARIANT(stored && stored->bytes.size() == bytes.size() && stored->checksum_matches() &&
                bytes.size() <= rules.max_size,
            "what would be stored is not one sound batch");
  INVARIANT(stored->header.codec() == rules.codec.value_or(sent.header.codec()), "wrong codec");
  RecordReader before = RecordReader::open(sent).value();
  RecordReader after = RecordReader::open(*stored).value();
  std::int32_t count = 0;
  Timestamp newest = no_timestamp;
  while (const auto record = after.next()) {
    const auto original = before.next();
    INVARIANT(original && record->offset_delta == count && same_field(record->key, original->key) &&
                  same_field(record->value, original->value) &&
                  same_field(record->headers, original->headers) &&
                  record->timestamp == (rules.log_append_time ? now : original->timestamp),
              "record {} is not the one that was sent", count);
    newest = std::max(newest, record->timestamp);
    ++count;
  }
  INVARIANT(after.was_well_formed() && !before.next() &&
                stored->header.last_offset_delta == count - 1 &&
                stored->header.max_timestamp == newest,
            "the header does not describe the records");
}

void run_batch(std::string_view input) {
  if (input.empty()) return;
  const auto has = [&](int bit) { return (input[0] & bit) != 0; };
  BatchRules rules{
      .max_size = 2 * kib, .segment_size = mib, .log_append_time = has(append_time_bit)};
  if (const int codec = input[0] & topic_codec_bits; codec < codec_count)
    rules.codec = static_cast<Codec>(codec);
  if (has(strict_time_bit)) rules.max_millis_before = rules.max_millis_after = 100;
  Bytes records = bytes_of(input.substr(1));
  if (has(reseal_bit)) records = resealed(records, has(compress_bit));

  // Validation may change the buffer that it is given.
  const auto sent = Batch::first_in(Bytes::copy_of(records.view()));
  const auto batch = extract_produced_batch(records, has(old_client_bit) ? 3 : 9);
  if (!batch) return;
  const Timestamp now{1000};
  if (const auto valid = validate_batch(*batch, rules, now))
    check_stored(sent.value(), valid->bytes, rules, now);
}

Seeds batch_seeds() {
  const auto batch_with = [](int codec) {
    BatchBuilder builder({.attributes = static_cast<std::int16_t>(codec),
                          .producer = ProducerId{7},
                          .producer_epoch = ProducerEpoch{0},
                          .base_sequence = 0});
    builder.add({.timestamp = Timestamp{1000}, .key = as_bytes("key"), .value = as_bytes("value")});
    builder.add({.timestamp = Timestamp{990}, .header_count = 1, .headers = as_bytes("\2k\2v")});
    builder.add({.timestamp = Timestamp{1010}, .value = as_bytes("again and again and again")});
    return text_of(std::move(builder).finish().bytes);
  };
  Seeds seeds;
  for (int codec = 0; codec < codec_count; ++codec) {
    const std::string batch = batch_with(codec);
    for (const int tag : {topic_codec_bits, reseal_bit | topic_codec_bits,
                          reseal_bit | append_time_bit | ((codec + 1) % codec_count)}) {
      seeds.push_back(static_cast<char>(tag) + batch);
    }
    seeds.push_back(static_cast<char>(reseal_bit | compress_bit | strict_time_bit) +
                    batch.substr(0, BatchHeader::encoded_size) +
                    batch_with(0).substr(BatchHeader::encoded_size));
  }
  return seeds;
}

}  // namespace

const Target batch_target{"batch", run_batch, batch_seeds};

}  // namespace paceline::fuzz
