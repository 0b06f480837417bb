#include "cli/producer_properties.h"

#include "base/text.h"
#include "cli/key_value.h"

namespace paceline {
namespace {

Result<RequiredAcks> parse_acks(const std::string& text) {
  if (text == "all" || text == "-1") return RequiredAcks::all;
  if (text == "1") return RequiredAcks::leader;
  if (text == "0") return RequiredAcks::none;
  return failure("acks must be all, -1, 1 or 0, not {}", quoted(text));
}

Result<Codec> parse_compression(const std::string& text) {
  if (const auto codec = parse_codec(text)) return *codec;
  return failure("the codec must be none, gzip, snappy, lz4 or zstd, not {}", quoted(text));
}

}  // namespace

Result<ProducerOptions> parse_producer_properties(const std::vector<std::string>& properties) {
  // Long enough for a failover, and short enough for a person who is waiting.
  ProducerOptions options{
      .auto_create_topic = true, .request_timeout = 5s, .delivery_timeout = 15s};
  bool idempotence_demanded = false;
  for (const std::string& argument : properties) {
    const KeyValue property = TRY(KeyValue::parse(argument));
    if (property.key == "acks") {
      options.acks = TRY(parse_acks(property.value));
    } else if (property.key == "compression.type") {
      options.codec = TRY(parse_compression(property.value));
    } else if (property.key == "enable.idempotence") {
      idempotence_demanded = options.idempotent = TRY(property.as_bool());
    } else if (property.key == "batch.size") {
      options.batch_size = static_cast<std::size_t>(TRY(property.as_count()));
    } else if (property.key == "retries") {
      options.max_retries = TRY(property.as_count());
    } else if (property.key == "linger.ms") {
      options.linger = from_millis(TRY(property.as_count()));
    } else if (property.key == "request.timeout.ms") {
      options.request_timeout = from_millis(TRY(property.as_count()));
    } else if (property.key == "delivery.timeout.ms") {
      options.delivery_timeout = from_millis(TRY(property.as_count()));
    } else {
      return failure("the producer property {} is not supported", quoted(property.key));
    }
  }
  if (idempotence_demanded && options.acks != RequiredAcks::all) {
    return failure("enable.idempotence=true requires acks=all");
  }
  if (options.linger >= options.delivery_timeout) {
    return failure("delivery.timeout.ms ({}) must be more than linger.ms ({})",
                   to_millis(options.delivery_timeout), to_millis(options.linger));
  }
  return options;
}

}  // namespace paceline
