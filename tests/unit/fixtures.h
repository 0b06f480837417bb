#pragma once

#include <gmock/gmock.h>

#include <ostream>
#include <string>

#include "base/marks.h"
#include "base/random.h"
#include "base/result.h"
#include "protocol/records.h"
#include "replication/producer_table.h"

namespace paceline {

using testing::HasSubstr;

template <Enum T>
std::ostream& operator<<(std::ostream& out, T value) {
  return out << format_as(value);
}

constexpr Offset operator""_at(unsigned long long number) { return static_cast<Offset>(number); }

inline constexpr NodeId b1{1};
inline constexpr NodeId b2{2};
inline constexpr NodeId b3{3};
using Nodes = std::vector<NodeId>;

// Tells whether a mark has been reached since this was made.
class MarkWatch {
 public:
  explicit MarkWatch(Mark mark) : mark_(mark), before_(times_reached(mark)) {}
  bool reached() const { return times_reached(mark_) > before_; }

 private:
  Mark mark_;
  std::uint64_t before_;
};

// For a step that the test needs but is not about. Its failure ends the test with the cause.
template <typename T, typename E>
T must(std::expected<T, E> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(result).value();
}

template <typename T, typename E>
ErrorCode code_of(const std::expected<T, E>& result) {
  return result ? ErrorCode::none : result.error().code;
}

template <typename T, typename E>
std::string complaint_of(const std::expected<T, E>& result) {
  return result ? "it succeeded" : result.error().message;
}

inline Bytes bytes_of(std::string_view text) { return Bytes::copy_of(as_bytes(text)); }
inline std::string text_of(const Bytes& bytes) { return std::string{as_text(bytes.view())}; }

// One record for each timestamp, all with the same value.
inline Batch batch_of(const std::vector<std::int64_t>& timestamps, std::string_view value = "value",
                      const BatchHeader& header = {}) {
  BatchBuilder builder(header);
  for (const std::int64_t time : timestamps) {
    builder.add({.timestamp = Timestamp{time}, .value = as_bytes(value)});
  }
  return std::move(builder).finish();
}

// Without the time of the last write, which the log does not record.
inline std::vector<ProducerEntry> timeless_entries(const ProducerTable& table) {
  std::vector<ProducerEntry> entries = table.entries();
  for (ProducerEntry& entry : entries) entry.last_write = {};
  return entries;
}

}  // namespace paceline
