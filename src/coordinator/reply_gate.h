#pragma once

#include <map>
#include <set>

#include "base/callback.h"
#include "base/time.h"
#include "base/types.h"
#include "protocol/error_code.h"

namespace paceline {

// Holds replies until the log is committed as far as each needs.
class ReplyGate {
 public:
  // `reply` gets `none` if it may go out, and else the error to send in its place. Deadlines must
  // never fall from one call to the next.
  void hold(Offset needed, Instant deadline, Callback<ErrorCode> reply);

  void open_up_to(Offset high_watermark);
  void fail_overdue(Instant now, ErrorCode reason);
  std::optional<Instant> next_deadline() const;

 private:
  struct Held {
    Offset needed;
    Instant deadline;
    Callback<ErrorCode> reply;
  };
  void release(std::uint64_t number, ErrorCode outcome);

  std::map<std::uint64_t, Held> held_;  // In order of arrival.
  std::set<std::pair<Offset, std::uint64_t>> by_need_;
  std::uint64_t next_number_ = 0;
};

}  // namespace paceline
