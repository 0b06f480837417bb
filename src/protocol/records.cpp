#include "protocol/records.h"

#include <algorithm>
#include "protocol/record_headers.h"

namespace paceline {
namespace {

// Every record that is produced passes through here, so it avoids Reader's generality.
struct Cursor {
  const std::uint8_t* position;
  const std::uint8_t* end;
  bool failed = false;

  std::int64_t varlong() {
    std::uint64_t zigzag = 0;
    for (int shift = 0; shift < 70 && position != end; shift += 7) {
      const std::uint8_t byte = *position++;
      zigzag |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
    }
    failed = true;
    return 0;
  }

  std::int32_t varint() {
    const std::uint8_t* start = position;
    const std::int64_t value = varlong();
    failed |= position - start > 5 || value < INT32_MIN || value > INT32_MAX;
    return static_cast<std::int32_t>(value);
  }

  ByteView take(std::size_t length) {
    if (length > static_cast<std::size_t>(end - position)) {
      failed = true;
      return {};
    }
    return {std::exchange(position, position + length), length};
  }

  std::optional<ByteView> sized() {
    const std::int32_t length = varint();
    if (length < 0) return std::nullopt;
    return take(static_cast<std::size_t>(length));
  }
};

// Wraps, as Java does, since a client may send any base and delta.
Timestamp shifted(Timestamp base, std::int64_t delta) {
  return Timestamp{static_cast<std::int64_t>(static_cast<std::uint64_t>(base) +
                                             static_cast<std::uint64_t>(delta))};
}

std::size_t varint_size(std::int64_t value) {
  const auto zigzag =
      (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
  return (static_cast<std::size_t>(std::bit_width(zigzag | 1)) + 6) / 7;
}

std::int64_t length_of(const std::optional<ByteView>& field) {
  return field ? std::ssize(*field) : -1;
}

std::size_t sized_size(const std::optional<ByteView>& field) {
  return varint_size(length_of(field)) + (field ? field->size() : 0);
}

void write_record(Writer& body, const Record& record, std::int32_t offset_delta,
                  Timestamp base_timestamp) {
  const auto time_delta = static_cast<std::int64_t>(static_cast<std::uint64_t>(record.timestamp) -
                                                    static_cast<std::uint64_t>(base_timestamp));
  body.signed_varint(static_cast<std::int64_t>(
      1 + varint_size(time_delta) + varint_size(offset_delta) + sized_size(record.key) +
      sized_size(record.value) + varint_size(record.header_count) + record.headers.size()));
  body.integer<std::int8_t>(0);
  body.signed_varint(time_delta);
  body.signed_varint(offset_delta);
  for (const auto& field : {record.key, record.value}) {
    body.signed_varint(length_of(field));
    if (field) body.copy(*field);
  }
  body.signed_varint(record.header_count);
  body.copy(record.headers);
}

Batch assemble(const BatchHeader& header, Writer records) {
  Bytes body = std::move(records).finish().flatten();
  if (header.codec() != Codec::none) body = compress(header.codec(), body.view());
  Batch batch{header, Bytes::uninitialised(BatchHeader::encoded_size + body.size())};
  std::copy_n(body.data(), body.size(), batch.body().writable().data());
  batch.seal();
  return batch;
}

}  // namespace

RecordReader::RecordReader(const BatchHeader& header, Bytes plain)
    : header_(header),
      plain_(std::move(plain)),
      rest_(plain_.view()),
      records_left_(header.record_count) {}

Refusable<RecordReader> RecordReader::open(const Batch& batch) {
  if (batch.header.codec() == Codec::none) return RecordReader(batch.header, batch.body());
  return RecordReader(batch.header, TRY(decompress(batch.header.codec(), batch.body().view(),
                                                   max_decompressed_batch_size)));
}

std::optional<Record> RecordReader::next() {
  if (records_left_ <= 0) return std::nullopt;
  Cursor outer{rest_.data(), rest_.data() + rest_.size()};
  const auto content = outer.sized();
  if (outer.failed || !content) return std::nullopt;

  Cursor in{content->data(), content->data() + content->size()};
  Record record;
  in.take(1);  // Attributes, of which none is defined.
  record.timestamp = shifted(header_.base_timestamp, in.varlong());
  if (header_.has(BatchHeader::log_append_time_bit)) record.timestamp = header_.max_timestamp;
  record.offset_delta = in.varint();
  record.key = in.sized();
  record.value = in.sized();
  record.header_count = in.varint();
  record.headers = {in.position, in.end};
  for (std::int32_t i = 0; i < record.header_count && !in.failed; ++i) {
    if (!in.sized()) return std::nullopt;  // A header's key may not be null.
    in.sized();
  }
  if (in.failed || record.header_count < 0 || in.position != in.end) return std::nullopt;

  rest_ = {outer.position, outer.end};
  --records_left_;
  return record;
}

std::vector<RecordHeader> headers_of(const Record& record, std::size_t most) {
  Cursor in{record.headers.data(), record.headers.data() + record.headers.size()};
  std::vector<RecordHeader> headers(std::min(most, static_cast<std::size_t>(record.header_count)));
  for (RecordHeader& header : headers) {
    header.key = in.sized().value_or(ByteView{});
    header.value = in.sized();
  }
  return headers;
}

BatchBuilder::BatchBuilder(const BatchHeader& header) : header_(header) {
  header_.record_count = 0;
}

void BatchBuilder::add(const Record& record) {
  if (header_.record_count == 0) header_.base_timestamp = header_.max_timestamp = record.timestamp;
  header_.max_timestamp = std::max(header_.max_timestamp, record.timestamp);
  header_.last_offset_delta = header_.record_count++;
  write_record(body_, record, header_.last_offset_delta, header_.base_timestamp);
}

Batch BatchBuilder::finish() && { return assemble(header_, std::move(body_)); }

Batch thinned_batch(BatchHeader header, std::span<const Record> records) {
  Writer body;
  Timestamp newest = no_timestamp;
  for (const Record& record : records) {
    write_record(body, record, record.offset_delta, header.base_timestamp);
    newest = std::max(newest, record.timestamp);
  }
  if (!header.has(BatchHeader::log_append_time_bit)) header.max_timestamp = newest;
  if (records.empty()) header.attributes &= ~BatchHeader::codec_bits;
  header.record_count = static_cast<std::int32_t>(records.size());
  return assemble(header, std::move(body));
}

Batch gap_batch(Offset base, Offset end, LeaderEpoch epoch) {
  return thinned_batch({.base_offset = base,
                        .leader_epoch = epoch,
                        .last_offset_delta = static_cast<std::int32_t>(end - base - 1)},
                       {});
}

}  // namespace paceline
