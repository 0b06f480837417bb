#pragma once

#include "protocol/reader.h"
#include "protocol/writer.h"

namespace paceline {

struct RequestHeader {
  std::int16_t api_key = 0;
  std::int16_t version = 0;
  std::int32_t correlation_id = 0;
  std::optional<std::string> client_id;
};

// Reads as far as the client id. Whether tagged fields follow depends on the key and version.
RequestHeader read_request_header(Reader& in);

// Each of these leaves the stream at the body, in the body's encoding.
void enter_request_body(Reader& in, const ApiInfo& api, std::int16_t version);
Writer begin_request(const ApiInfo& api, std::int16_t version, std::int32_t correlation_id,
                     const std::string& client_id);
Writer begin_response(const ApiInfo& api, std::int16_t version, std::int32_t correlation_id);
std::int32_t read_response_header(Reader& in, const ApiInfo& api, std::int16_t version);

}  // namespace paceline
