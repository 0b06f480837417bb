#pragma once

#include "base/callback.h"
#include "protocol/error_code.h"

namespace paceline {

template <typename Response>
using Answer = Callback<Refusable<Response>>;

inline std::unexpected<Refusal> refusal(ErrorCode code) { return std::unexpected(Refusal{code}); }

// For a ReplyGate: it gives the outcome, unless it is called with an error.
template <typename Response>
Callback<ErrorCode> held_answer(Answer<Response> answer,
                                std::type_identity_t<Refusable<Response>> outcome) {
  return [answer = std::move(answer), outcome = std::move(outcome)](ErrorCode error) mutable {
    answer(error == ErrorCode::none ? std::move(outcome) : refusal(error));
  };
}

}  // namespace paceline
