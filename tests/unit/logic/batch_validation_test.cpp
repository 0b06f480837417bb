#include "protocol/batch_validation.h"

#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

struct BatchValidation : testing::Test {
  static constexpr Timestamp now{1000};

  auto validate(const Batch& produced) const { return validate_batch(produced, rules, now); }
  // With a checksum that matches, as from a client with a bug.
  ErrorCode verdict_with(void (*spoil)(BatchHeader&)) const {
    Batch spoilt = batch_of({1, 2, 3});
    spoil(spoilt.header);
    spoilt.seal();
    return code_of(validate(spoilt));
  }
  static std::string records_in(const Batch& stored) {
    EXPECT_TRUE(stored.checksum_matches());
    std::string text;
    RecordReader records = must(RecordReader::open(Batch::first_in(stored.bytes).value()));
    while (const auto record = records.next()) {
      text += fmt::format("{}:{}@{} ", record->offset_delta, as_text(record->value.value()),
                          record->timestamp);
    }
    return text;
  }

  BatchRules rules{.max_size = kib, .segment_size = mib};
  Batch batch = batch_of({900, 1000, 950}, "v");
};

TEST_F(BatchValidation, AGoodBatchKeepsTheProducersOwnBytes) {
  EXPECT_EQ(must(validate(batch)).bytes.data(), batch.bytes.data());
}

TEST_F(BatchValidation, AFlippedBitIsCorruption) {
  batch.bytes.writable().back() ^= 1;
  EXPECT_EQ(code_of(validate(batch)), ErrorCode::corrupt_message);
}

TEST_F(BatchValidation, AHeaderThatMisdescribesItsRecordsIsRefused) {
  constexpr ErrorCode invalid = ErrorCode::invalid_record;
  EXPECT_EQ(verdict_with([](BatchHeader& h) { h.base_offset = 5_at; }), invalid);
  EXPECT_EQ(verdict_with([](BatchHeader& h) { h.last_offset_delta = 7; }), invalid);
  EXPECT_EQ(verdict_with([](BatchHeader& h) { h.record_count = h.last_offset_delta--; }), invalid);
  EXPECT_EQ(verdict_with([](BatchHeader& h) { h.last_offset_delta = h.record_count++; }), invalid);
  EXPECT_EQ(verdict_with([](BatchHeader& h) { h.attributes = raw(Codec::gzip); }), invalid);
  EXPECT_EQ(verdict_with([](BatchHeader& h) { h.attributes = BatchHeader::codec_bits; }), invalid);
  EXPECT_EQ(verdict_with([](BatchHeader& h) { h.producer = ProducerId{1}; }), invalid);
  EXPECT_EQ(code_of(validate(batch_of({}))), invalid);
}

TEST_F(BatchValidation, AClientMayNotSetTheBrokersAttributes) {
  EXPECT_EQ(verdict_with([](BatchHeader& h) { h.attributes = BatchHeader::control_bit; }),
            ErrorCode::invalid_record);
  EXPECT_EQ(verdict_with([](BatchHeader& h) { h.attributes = BatchHeader::purge_time_bit; }),
            ErrorCode::invalid_record);
  EXPECT_EQ(verdict_with([](BatchHeader& h) { h.attributes = BatchHeader::transactional_bit; }),
            ErrorCode::invalid_record);
  EXPECT_EQ(verdict_with([](BatchHeader& h) { h.attributes = BatchHeader::log_append_time_bit; }),
            ErrorCode::invalid_timestamp);
}

TEST_F(BatchValidation, SizeLimitsAreExact) {
  rules.max_size = rules.segment_size = batch.bytes.size();
  EXPECT_TRUE(validate(batch));
  --rules.segment_size;
  EXPECT_EQ(code_of(validate(batch)), ErrorCode::record_list_too_large);
  --rules.max_size;
  EXPECT_EQ(code_of(validate(batch)), ErrorCode::message_too_large);
}

TEST_F(BatchValidation, ACompressedBatchLeavesRoomForCompactionToLengthenItsRecords) {
  const std::string value(max_decompressed_batch_size - 5000, 'x');
  BatchBuilder builder{{.attributes = raw(Codec::zstd)}};
  builder.add({.timestamp = now, .value = as_bytes(value)});
  for (int count = 0; count < 500; ++count) builder.add({.timestamp = now});
  batch = std::move(builder).finish();
  rules.max_size = rules.segment_size;
  ASSERT_TRUE(RecordReader::open(batch));
  EXPECT_EQ(code_of(validate(batch)), ErrorCode::message_too_large);
}

TEST_F(BatchValidation, NamesTheRecordsThatAreTooFarFromTheClock) {
  rules.max_millis_before = 100;
  rules.max_millis_after = 10;
  const auto verdict = validate(batch_of({900, 899, 1010, 1011, -1, INT64_MIN}));
  ASSERT_EQ(code_of(verdict), ErrorCode::invalid_timestamp);
  EXPECT_EQ(verdict.error().bad_records, (std::vector{1, 3, 5}));
}

TEST_F(BatchValidation, RenumbersRecordsWhoseOffsetsSkip) {
  constexpr std::size_t first_offset_delta = 3;  // After the length, attributes and time.
  batch.body().writable()[first_offset_delta] = 2 * 9;
  batch.seal();
  ASSERT_EQ(records_in(batch), "9:v@900 1:v@1000 2:v@950 ");
  EXPECT_EQ(records_in(must(validate(batch))), "0:v@900 1:v@1000 2:v@950 ");
}

TEST_F(BatchValidation, CorrectsAMaxTimestampThatWouldMisleadRetention) {
  batch.header.max_timestamp = Timestamp{1};
  batch.seal();
  EXPECT_EQ(BatchHeader::parse(must(validate(batch)).bytes.view())->max_timestamp, now);
}

TEST_F(BatchValidation, LogAppendTimeReplacesEveryTimestampHoweverOld) {
  rules.log_append_time = true;
  rules.max_millis_before = 0;
  EXPECT_EQ(records_in(must(validate(batch_of({1, 2}, "v")))), "0:v@1000 1:v@1000 ");
}

TEST_F(BatchValidation, TheTopicsCodecReplacesTheProducersAndKeepsItsIdentity) {
  rules.codec = Codec::zstd;
  const BatchHeader sent{.attributes = raw(Codec::gzip),
                         .producer = ProducerId{7},
                         .producer_epoch = ProducerEpoch{1},
                         .base_sequence = 40};
  const Batch stored = must(validate(batch_of({1, 2}, "v", sent)));
  EXPECT_EQ(stored.header.codec(), Codec::zstd);
  EXPECT_EQ(stored.header.producer, sent.producer);
  EXPECT_EQ(stored.header.base_sequence, 40);
  EXPECT_EQ(records_in(stored), "0:v@1 1:v@2 ");
}

TEST_F(BatchValidation, ABatchThatOutgrowsTheLimitWhenRecodedIsRefused) {
  const Batch small = batch_of({1}, std::string(10 * kib, 'x'), {.attributes = raw(Codec::gzip)});
  EXPECT_TRUE(validate(small));
  rules.codec = Codec::none;
  EXPECT_EQ(code_of(validate(small)), ErrorCode::message_too_large);
}

TEST_F(BatchValidation, APartitionsRecordsAreExactlyOneBatchOfTheCurrentFormat) {
  const auto verdict_on = [](const std::string& records) {
    return code_of(extract_produced_batch(bytes_of(records), 9));
  };
  std::string one = text_of(batch.bytes);
  EXPECT_EQ(verdict_on(one), ErrorCode::none);
  EXPECT_EQ(verdict_on(""), ErrorCode::invalid_record);
  EXPECT_EQ(verdict_on(one + one), ErrorCode::invalid_record);
  EXPECT_EQ(verdict_on(one.substr(0, one.size() - 1)), ErrorCode::invalid_record);
  one[BatchHeader::magic_position] = 1;
  EXPECT_EQ(verdict_on(one), ErrorCode::invalid_record);
  one[BatchHeader::magic_position] = 3;
  EXPECT_EQ(verdict_on(one), ErrorCode::corrupt_message);
}

TEST_F(BatchValidation, ZstdNeedsAVersionOfProduceThatKnowsIt) {
  const Bytes records = batch_of({1}, "v", {.attributes = raw(Codec::zstd)}).bytes;
  EXPECT_EQ(code_of(extract_produced_batch(records, 6)), ErrorCode::unsupported_compression_type);
  EXPECT_TRUE(extract_produced_batch(records, 7));
}

}  // namespace
}  // namespace paceline
