#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "io/loop.h"

namespace paceline {

// Lets everybody who wants something costly at about the same time share one fetching of it.
template <typename Answer>
class SharedAnswer {
 public:
  using Fetch = std::function<void(Callback<Answer>)>;

  // An answer is handed out for `freshness`, and then its memory is given back.
  SharedAnswer(Loop& loop, Duration freshness, Fetch fetch)
      : freshness_(freshness),
        fetch_(std::move(fetch)),
        expiry_(loop, [this] { answer_.reset(); }) {}

  void get(Callback<const Answer&> done) {
    if (answer_) return done(*answer_);
    waiters_.push_back(std::move(done));
    if (waiters_.size() > 1) return;
    fetch_([this](Answer answer) {
      answer_ = std::move(answer);
      expiry_.arm(freshness_);
      for (auto& waiter : std::exchange(waiters_, {})) waiter(*answer_);
    });
  }

 private:
  Duration freshness_;
  Fetch fetch_;
  std::optional<Answer> answer_;
  std::vector<Callback<const Answer&>> waiters_;
  Timer expiry_;
};

}  // namespace paceline
