#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/time.h"
#include "base/types.h"
#include "protocol/compression.h"

// What goes into a Producer, and what comes back.

namespace paceline {

enum class RequiredAcks : std::int8_t { none = 0, leader = 1, all = -1 };

struct ProducerOptions {
  RequiredAcks acks = RequiredAcks::all;
  bool idempotent = true;  // Takes effect only with acks=all, as in Kafka.
  Codec codec = Codec::none;
  bool auto_create_topic = false;

  std::size_t batch_size = 16 * kib;
  Duration linger{};
  std::size_t buffer_size = 32 * mib;

  // Of a partition, and never more than 5. Without idempotence it is 1, or a retry could reorder.
  std::size_t max_in_flight = 5;

  // Without idempotence a retry can write a record twice.
  std::int32_t max_retries = INT32_MAX;
  Duration request_timeout = 10s;
  Duration delivery_timeout = 120s;
};

struct OutgoingRecord {
  std::int32_t partition = 0;
  std::optional<ByteView> key;
  std::optional<ByteView> value;
};

enum class Fate : std::uint8_t {
  acknowledged,
  sent,           // With acks=0, all that can be known.
  not_written,    // It is in no log and never will be.
  maybe_written,  // It may be in the log, or may still get there.
};

struct Delivery {
  Fate fate = Fate::not_written;
  std::int32_t partition = 0;
  std::optional<Offset> offset;       // When acknowledged.
  ErrorCode error = ErrorCode::none;  // A failure's last code from a broker, if it had any.
  std::string reason;                 // Of a failure.

  bool failed() const { return fate == Fate::not_written || fate == Fate::maybe_written; }
};

}  // namespace paceline
