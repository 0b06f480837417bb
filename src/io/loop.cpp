#include "io/loop.h"

namespace paceline {

void Loop::finish_turn() {
  while (!timers_.empty() && timers_.begin()->first <= now()) {
    Timer& timer = *timers_.begin()->second;
    timer.cancel();
    const auto on_expiry = timer.on_expiry_;  // A copy outlives a timer that it destroys.
    on_expiry();
  }
  // By index, because tasks defer further tasks.
  for (std::size_t i = 0; i < deferred_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    Task task = std::move(deferred_[i]);
    task();
  }
  deferred_.clear();
}

std::optional<Instant> Loop::next_deadline() const {
  if (timers_.empty()) return std::nullopt;
  return timers_.begin()->first;
}

void Timer::arm_at(Instant deadline) {
  cancel();
  // Never within this turn, or a timer that arms itself again could keep the turn from ending.
  entry_ = loop_.timers_.emplace(std::max(deadline, loop_.now() + 1us), this);
}

void Timer::arm_by(Instant deadline) {
  if (!entry_ || deadline < (*entry_)->first) arm_at(deadline);
}

void Timer::cancel() {
  if (entry_) loop_.timers_.erase(*entry_);
  entry_.reset();
}

void EndOfTurn::request() {
  if (std::exchange(requested_, true)) return;
  loop_.defer(lifetime_.guard([this] {
    requested_ = false;
    action_();
  }));
}

}  // namespace paceline
