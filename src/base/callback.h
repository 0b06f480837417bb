#pragma once

#include <functional>
#include <memory>
#include <utility>

namespace paceline {

template <typename... Args>
using Callback = std::move_only_function<void(Args...)>;
using Task = Callback<>;

// A member of any object that hands out callbacks which may outlive it. A guarded callback must be
// called on the owner's loop, but may be moved and destroyed on any.
class Lifetime {
 public:
  Lifetime() = default;
  Lifetime(const Lifetime&) = delete;
  Lifetime& operator=(const Lifetime&) = delete;

  template <typename Function>
  auto guard(Function function) const {
    return [alive = watch(), function = std::move(function)](auto&&... args) mutable {
      if (!alive.expired()) function(std::forward<decltype(args)>(args)...);
    };
  }

  std::weak_ptr<const void> watch() const { return token_; }

  // Disarms every callback guarded so far.
  void renew() { token_ = std::make_shared<char>(); }

 private:
  std::shared_ptr<const void> token_ = std::make_shared<char>();
};

// Calls `done` once every task made by `branch` has run and `seal` has been called. One loop only.
class Join {
 public:
  explicit Join(Task done) : state_(std::make_shared<State>(1, std::move(done))) {}

  Task branch() const {
    ++state_->open;
    return [state = state_] { state->close_one(); };
  }
  void seal() const { state_->close_one(); }

 private:
  struct State {
    int open;
    Task done;
    void close_one() {
      if (--open == 0) done();
    }
  };
  std::shared_ptr<State> state_;
};

}  // namespace paceline
