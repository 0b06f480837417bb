#include "api/buffer_budget.h"

namespace paceline {
namespace {

// So that a connection with a request or two on its way is never closed for it.
constexpr std::size_t uncounted_bytes = 8 * kib;

// The usual limit on a batch.
constexpr std::size_t smallest_loan = 1 * mib;
// Reads go on within this, however much is held.
constexpr std::size_t always_lendable = 32 * mib;
// Reads from a stalled disk must not hold up those from other disks.
constexpr Duration longest_wait_for_a_return = 1s;

}  // namespace

BufferBudget::BufferBudget(Loop& loop, std::size_t limit)
    : limit_(limit),
      serve_soon_(loop, [this] { serve_borrowers(); }),
      write_off_(loop, [this] { write_off_loans(); }) {}

BufferBudget::Holder::~Holder() {
  release();
  set_in_flight(0);
}

void BufferBudget::Holder::hold(std::size_t bytes) {
  if (bytes <= uncounted_bytes || !evict_) return release();
  BufferBudget& budget = budget_;
  budget.held_ += bytes - std::exchange(bytes_, bytes);
  if (!place_) place_ = budget.holders_.insert(budget.holders_.end(), this);
  // One that is alone stays: a single batch may be larger than any setting allows.
  while (budget.held_ > budget.limit_ && budget.holders_.size() > 1) {
    Holder& longest = *budget.holders_.front();
    longest.release();
    std::exchange(longest.evict_, nullptr)();
  }
}

void BufferBudget::Holder::note_progress() {
  if (place_) budget_.holders_.splice(budget_.holders_.end(), budget_.holders_, *place_);
}

void BufferBudget::Holder::release() {
  if (!place_) return;
  budget_.held_ -= std::exchange(bytes_, 0);
  budget_.holders_.erase(*place_);
  place_.reset();
}

bool BufferBudget::can_lend() const { return lent_ < always_lendable || held_ + lent_ < limit_; }

BufferBudget::Loan BufferBudget::make_loan(std::size_t wanted) {
  // Large replies may fill only half, or consumers that read well would push each other out.
  const std::size_t free = (limit_ / 2) - std::min(limit_ / 2, held_ + lent_);
  const std::size_t bytes = std::min(wanted, std::max(free / 2, smallest_loan));
  lent_ += std::max(bytes, smallest_loan);
  return {bytes, round_};
}

void BufferBudget::lend(std::size_t wanted, Callback<Loan> granted) {
  if (borrowers_.empty() && can_lend()) return granted(make_loan(wanted));
  if (borrowers_.empty()) write_off_.arm(longest_wait_for_a_return);
  borrowers_.push_back(std::move(granted));
}

void BufferBudget::take_back(Loan loan) {
  if (loan.round == round_) lent_ -= std::max(loan.bytes, smallest_loan);
  if (!borrowers_.empty()) serve_soon_.request();
}

void BufferBudget::serve_borrowers() {
  while (!borrowers_.empty() && can_lend()) {
    Callback<Loan> granted = std::move(borrowers_.front());
    borrowers_.pop_front();
    granted(make_loan(smallest_loan));
  }
  borrowers_.empty() ? write_off_.cancel() : write_off_.arm(longest_wait_for_a_return);
}

void BufferBudget::write_off_loans() {
  ++round_;
  lent_ = 0;
  serve_borrowers();
}

}  // namespace paceline
