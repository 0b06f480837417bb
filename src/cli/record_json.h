#pragma once

#include "admin/json.h"
#include "client/consumer.h"

namespace paceline {

// A key or value that is not UTF-8 is given as `key_hex` or `value_hex`, so that no byte is lost.
Json consumed_record_json(const std::string& topic, const ConsumedRecord& record);

}  // namespace paceline
