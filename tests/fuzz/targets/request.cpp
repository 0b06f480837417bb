// A client's frame: the header, and then any served request at any version.

#include "inspection/own_requests.h"
#include "protocol/headers.h"
#include "protocol/served_requests.h"
#include "tests/fuzz/targets/input.h"

namespace paceline::fuzz {
namespace {

template <typename Visit>
void for_each_request(Visit visit) {
  for_each_served_request(visit);
  for_each_own_request(visit);
}

void run_request(std::string_view input) {
  Reader in(bytes_of(input));
  const RequestHeader header = read_request_header(in);
  for_each_request([&]<typename Request>() {
    const ApiInfo& api = Request::api;
    if (header.api_key != api.key || header.version < api.min_version ||
        header.version > api.max_version) {
      return;
    }
    enter_request_body(in, api, header.version);
    if (const auto request = decode<Request>(in))
      check_round_trip(*request, api.at(header.version));
  });
}

template <typename Part>
void fill_arrays(Part& part) {
  if constexpr (requires { part.topics.emplace_back(); }) fill_arrays(part.topics.emplace_back());
  if constexpr (requires { part.partitions.emplace_back(); })
    fill_arrays(part.partitions.emplace_back());
  if constexpr (requires { part.resources.emplace_back(); })
    fill_arrays(part.resources.emplace_back());
  if constexpr (requires { part.moves.emplace_back(); })
    part.moves.push_back({.from = {NodeId{1}}, .to = {NodeId{2}}});
  if constexpr (requires { part.configs.emplace_back(); }) fill_arrays(part.configs.emplace_back());
}

Seeds request_seeds() {
  Seeds seeds;
  for_each_request([&]<typename Request>() {
    Request request;
    fill_arrays(request);
    for (auto version = Request::api.min_version; version <= Request::api.max_version; ++version) {
      Writer out = begin_request(Request::api, version, 1, "client");
      request.encode(out);
      seeds.push_back(text_of(std::move(out).finish().flatten().from(sizeof(std::int32_t))));
    }
  });
  return seeds;
}

}  // namespace

const Target request_target{"request", run_request, request_seeds};

}  // namespace paceline::fuzz
