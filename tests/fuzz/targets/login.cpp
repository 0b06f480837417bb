// What a stranger can send before logging in: SASL tokens, one to a piece, and HTTP requests.

#include "http/guard.h"
#include "http/query.h"
#include "http/wire.h"
#include "security/sasl.h"
#include "tests/fuzz/targets/input.h"

namespace paceline::fuzz {
namespace {

constexpr std::string_view login_mechanisms[] = {"PLAIN", "SCRAM-SHA-256"};

void run_sasl(std::string_view input) {
  UserDirectory users;
  users.add_plain_user("alice", "secret");
  const Access nobody;
  for (const std::string_view mechanism : login_mechanisms) {
    SaslServer server(mechanism, users);
    for (const Bytes& piece : pieces_of(input)) {
      const std::string_view token = as_text(piece.view()).substr(1);
      if (!server.answer(nobody, token)) break;
      if (!server.is_complete()) continue;
      INVARIANT(mechanism == "PLAIN" && server.user() == "alice" &&
                    token.ends_with(std::string_view{"\0secret", 7}),
                "a login without the password");
      break;
    }
  }
}

Seeds sasl_seeds() {
  return {piece(0, SaslClient({"PLAIN", "alice", "secret"}).first_token()),
          piece(0, "n,a=alice,n=alice,r=abc,x=y") + piece(0, "c=biws,r=abcdef,p=AAAA")};
}

void run_http(std::string_view input) {
  RequestParser parser;
  // In two parts, since the parser keeps state between them.
  for (const std::string_view part :
       {input.substr(0, input.size() / 2), input.substr(input.size() / 2)}) {
    parser.feed(as_bytes(part));
    for (;;) {
      const auto next = parser.next();
      if (!next) return;
      if (!*next) break;
      const HttpRequest& request = **next;
      const Page page = Query::parse(request.target).value_or(Query{}).page().value_or(Page{0, 0});
      INVARIANT(page.limit <= 1000, "a page of {} items", page.limit);
      INVARIANT(!check_provenance(request, {}) ||
                    request.header("sec-fetch-site") != "cross-site" || request.path() == "/",
                "another site's request was let in");
    }
  }
}

Seeds http_seeds() {
  return {
      "GET /api/topics?search=%41+b&limit=1000 HTTP/1.1\r\nHost: [::1]:80\r\nSec-Fetch-Site: "
      "cross-site\r\n\r\n",
      "POST /a HTTP/1.1\r\nHost: 127.0.0.1\r\nOrigin: http://127.0.0.1\r\nContent-Length: "
      "2\r\n\r\n{}",
      "POST /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n"};
}

}  // namespace

const Target sasl_target{"sasl", run_sasl, sasl_seeds};
const Target http_target{"http", run_http, http_seeds};

}  // namespace paceline::fuzz
