#pragma once

#include <memory>

#include "base/bytes.h"
#include "base/result.h"
#include "http/message.h"

namespace paceline {

// HTTP/1.1 as bytes. It keeps Boost.Beast, which is slow to compile, in one file.

// Reads the requests of one connection, each of a bounded size.
class RequestParser {
 public:
  RequestParser();
  ~RequestParser();

  void feed(ByteView bytes) { unparsed_ += as_text(bytes); }
  // Empty until a whole request has been fed.
  Result<std::optional<HttpRequest>> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
  std::string unparsed_;
};

// The status line and the headers.
std::string head_of(const HttpResponse& response, bool keep_alive);

// `text` is all that a server sent before it closed the connection.
Result<HttpResponse> parse_response(std::string_view text);

}  // namespace paceline
