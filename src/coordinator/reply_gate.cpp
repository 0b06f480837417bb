#include "coordinator/reply_gate.h"

namespace paceline {

void ReplyGate::hold(Offset needed, Instant deadline, Callback<ErrorCode> reply) {
  by_need_.emplace(needed, next_number_);
  held_.emplace(next_number_++, Held{needed, deadline, std::move(reply)});
}

void ReplyGate::release(std::uint64_t number, ErrorCode outcome) {
  Held held = std::move(held_.extract(number).mapped());
  by_need_.erase({held.needed, number});
  held.reply(outcome);
}

void ReplyGate::open_up_to(Offset high_watermark) {
  while (!by_need_.empty() && by_need_.begin()->first <= high_watermark)
    release(by_need_.begin()->second, ErrorCode::none);
}

void ReplyGate::fail_overdue(Instant now, ErrorCode reason) {
  while (!held_.empty() && held_.begin()->second.deadline <= now)
    release(held_.begin()->first, reason);
}

std::optional<Instant> ReplyGate::next_deadline() const {
  return held_.empty() ? std::nullopt : std::optional{held_.begin()->second.deadline};
}

}  // namespace paceline
