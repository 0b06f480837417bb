#include "http/wire.h"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/text.h"

namespace paceline {
namespace {

namespace http = boost::beast::http;

constexpr std::uint32_t longest_head = 32 * kib;
constexpr std::uint64_t longest_body = 16 * kib;

std::string to_std(boost::beast::string_view text) { return {text.data(), text.size()}; }

}  // namespace

struct RequestParser::State {
  State() {
    parser.header_limit(longest_head);
    parser.body_limit(longest_body);
  }
  http::request_parser<http::string_body> parser;
};

RequestParser::RequestParser() = default;
RequestParser::~RequestParser() = default;

Result<std::optional<HttpRequest>> RequestParser::next() {
  if (unparsed_.empty()) return std::nullopt;
  if (!state_) state_ = std::make_unique<State>();
  while (!state_->parser.is_done()) {
    if (unparsed_.empty()) return std::nullopt;
    boost::beast::error_code error;
    unparsed_.erase(0, state_->parser.put(boost::asio::buffer(unparsed_), error));
    // Beast sets no limit on a chunk's header.
    if (error == http::error::need_more && unparsed_.size() > longest_head)
      error = http::error::header_limit;
    if (error == http::error::need_more) return std::nullopt;
    if (error)
      return failure("the request is not valid HTTP, or is too large: {}", error.message());
  }
  auto message = std::exchange(state_, nullptr)->parser.release();
  HttpRequest request{.method = to_std(message.method_string()),
                      .target = to_std(message.target()),
                      .body = std::move(message.body()),
                      .keep_alive = message.version() >= 11 && message.keep_alive()};
  for (const auto& field : message) {
    const auto [entry, is_new] = request.headers.try_emplace(to_lower(to_std(field.name_string())));
    entry->second += (is_new ? "" : ",") + to_std(field.value());
  }
  return request;
}

std::string head_of(const HttpResponse& response, bool keep_alive) {
  return fmt::format(
      "HTTP/1.1 {} {}\r\n"
      "Content-Type: {}\r\n"
      "Content-Length: {}\r\n"
      "Connection: {}\r\n"
      "{}"
      "Cache-Control: no-store\r\n"
      "Content-Security-Policy: default-src 'self'; frame-ancestors 'none'; base-uri 'none'\r\n"
      "Cross-Origin-Resource-Policy: same-origin\r\n"
      "X-Content-Type-Options: nosniff\r\n\r\n",
      response.status, to_std(http::obsolete_reason(static_cast<http::status>(response.status))),
      response.content_type, response.body.size(), keep_alive ? "keep-alive" : "close",
      response.status == HttpStatus::unauthorized
          ? "WWW-Authenticate: Basic realm=\"Paceline\", charset=\"UTF-8\"\r\n"
          : "");
}

Result<HttpResponse> parse_response(std::string_view text) {
  http::response_parser<http::string_body> parser;
  parser.eager(true);
  boost::beast::error_code error;
  parser.put(boost::asio::buffer(text.data(), text.size()), error);
  if (error || !parser.is_done()) return failure("the reply is not whole, valid HTTP");
  return HttpResponse{.status = static_cast<HttpStatus>(parser.get().result_int()),
                      .body = std::move(parser.get().body())};
}

}  // namespace paceline
