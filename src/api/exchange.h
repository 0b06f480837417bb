#pragma once

#include <functional>
#include "base/callback.h"
#include "protocol/headers.h"
#include "security/identity.h"

namespace paceline {

class Connection;
class FetchSession;

// One request's circumstances, and the way back to its client. Exactly one of the ways to finish
// must be used, on the connection's loop; if the client has gone by then, nothing happens.
class Exchange {
 public:
  Exchange(Connection& connection, std::uint64_t sequence, const ApiInfo& api,
           const RequestHeader& header);

  std::int16_t version() const { return version_; }
  const std::string& listener() const { return *listener_; }

  // These four are for the handler's own call, and not for later.
  const std::string& client_id() const;
  std::string client_host() const;
  const Identity& identity() const;
  std::unique_ptr<FetchSession>& fetch_session() const;

  // Lets `amend` change the reply before it is sent. Only copies made after this call have it.
  template <typename Response>
  void amend_reply(std::function<void(Response&)> amend) {
    amended_type_ = &typeid(Response);
    amend_ = std::make_shared<const std::function<void(Response&)>>(std::move(amend));
  }

  template <typename Response>
  void reply(const Response& response) const {
    reply_as(version_, response);
  }

  template <typename Response>
  void reply_as(std::int16_t version, const Response& response) const {
    if (alive_.expired()) return;
    Writer out = begin_response(*api_, version, correlation_id_);
    if (amend_) {
      INVARIANT(*amended_type_ == typeid(Response), "{} got another request's reply", api_->name);
      Response amended = response;
      (*static_cast<const std::function<void(Response&)>*>(amend_.get()))(amended);
      amended.encode(out);
    } else {
      response.encode(out);
    }
    finish(std::move(out).finish());
  }

  void finish_silently() const { finish({}); }

  // Closes the connection after this request's reply, if it has one. Call it before finishing.
  void then_close() const;
  Duration connection_age() const;
  // The connection starts no further request for this long.
  void mute(Duration time) const;

  // Keeps `state` alive until the request has finished or the client has gone.
  void hold(std::shared_ptr<void> state) const;

 private:
  void finish(Payload frame) const;

  Connection* connection_;
  std::weak_ptr<const void> alive_;
  std::uint64_t sequence_;
  const ApiInfo* api_;
  std::int16_t version_;
  std::int32_t correlation_id_;
  const std::string* listener_;
  std::shared_ptr<const void> amend_;
  const std::type_info* amended_type_ = nullptr;
};

}  // namespace paceline
