#pragma once

#include <vector>

#include "protocol/records.h"

namespace paceline {

struct RecordHeader {
  ByteView key;
  std::optional<ByteView> value;
};

// The first `most` headers of a record that a RecordReader returned.
std::vector<RecordHeader> headers_of(const Record& record, std::size_t most);

}  // namespace paceline
