#include "protocol/headers.h"

#include "protocol/api_versions.h"
#include "protocol/fields.h"

namespace paceline {
namespace {

constexpr Encoding classic{.version = 0, .flexible = false};

// A client must be able to read the ApiVersions reply before it knows which versions we speak.
bool response_header_has_tags(const ApiInfo& api, std::int16_t version) {
  return api.at(version).flexible && api.key != ApiVersionsRequest::api.key;
}

}  // namespace

RequestHeader read_request_header(Reader& in) {
  in.set_encoding(classic);
  RequestHeader header;
  get(in, header.api_key);
  get(in, header.version);
  get(in, header.correlation_id);
  get(in, header.client_id);
  return header;
}

void enter_request_body(Reader& in, const ApiInfo& api, std::int16_t version) {
  in.set_encoding(api.at(version));
  in.skip_tagged_fields();
}

Writer begin_request(const ApiInfo& api, std::int16_t version, std::int32_t correlation_id,
                     const std::string& client_id) {
  Writer out(classic);
  out.begin_frame();
  put(out, api.key);
  put(out, version);
  put(out, correlation_id);
  put(out, client_id);
  out.set_encoding(api.at(version));
  if (out.flexible()) out.unsigned_varint(0);
  return out;
}

Writer begin_response(const ApiInfo& api, std::int16_t version, std::int32_t correlation_id) {
  Writer out(api.at(version));
  out.begin_frame();
  put(out, correlation_id);
  if (response_header_has_tags(api, version)) out.unsigned_varint(0);
  return out;
}

std::int32_t read_response_header(Reader& in, const ApiInfo& api, std::int16_t version) {
  in.set_encoding(api.at(version));
  const auto correlation_id = in.integer<std::int32_t>();
  if (response_header_has_tags(api, version)) in.skip_tagged_fields();
  return correlation_id;
}

}  // namespace paceline
