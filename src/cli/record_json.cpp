#include "cli/record_json.h"

#include <absl/strings/escaping.h>

namespace paceline {
namespace {

bool survives_as_json(const Json& text) {
  return text.dump(-1, ' ', false, Json::error_handler_t::ignore) == json_text(text);
}

void put_record_field(Json& record, const std::string& name, std::optional<ByteView> bytes) {
  const std::string_view text = bytes ? as_text(*bytes) : "";
  if (Json field = bytes ? Json(text) : Json(); survives_as_json(field)) {
    record[name] = std::move(field);
  } else {
    record[name + "_hex"] = absl::BytesToHexString({text.data(), text.size()});
  }
}

}  // namespace

Json consumed_record_json(const std::string& topic, const ConsumedRecord& record) {
  Json json{{"topic", topic},
            {"partition", record.partition},
            {"offset", record.offset},
            {"leader_epoch", record.leader_epoch},
            {"timestamp", record.timestamp == no_timestamp ? Json() : Json(record.timestamp)},
            {"timestamp_type", record.log_append_time ? "LogAppendTime" : "CreateTime"}};
  put_record_field(json, "key", record.key);
  put_record_field(json, "value", record.value);
  return json;
}

}  // namespace paceline
