#pragma once

#include <deque>
#include <list>
#include <optional>

#include "base/bytes.h"
#include "base/callback.h"
#include "io/loop.h"

namespace paceline {

// Bounds the memory that one shard's clients tie up by sending slowly or not reading. As it fills,
// fetches get less. When it is full, whoever has held memory longest is closed: to make everybody
// wait would let a few stalled clients stop all others.
class BufferBudget {
 public:
  class Holder {
   public:
    // `evict` must free what is held. It may run amid any connection's work, so it destroys
    // nothing.
    Holder(BufferBudget& budget, Task evict) : budget_(budget), evict_(std::move(evict)) {}
    Holder(const Holder&) = delete;
    Holder& operator=(const Holder&) = delete;
    ~Holder();

    // This may evict any holder, this one too.
    void hold(std::size_t bytes);
    // It has finished something, and goes to the back of the queue.
    void note_progress();
    // For writes on their way to the logs and the followers. That delay is not the client's doing,
    // so they only hold back further writes.
    void set_in_flight(std::size_t bytes) {
      budget_.in_flight_ += bytes - std::exchange(in_flight_, bytes);
    }
    std::size_t in_flight() const { return in_flight_; }

   private:
    void release();

    BufferBudget& budget_;
    Task evict_;  // Null once it has run.
    std::size_t in_flight_ = 0;
    std::size_t bytes_ = 0;
    std::optional<std::list<Holder*>::iterator> place_;
  };

  struct Loan {
    std::size_t bytes = 0;  // A read of one byte still gets a whole batch.
    std::uint64_t round = 0;
  };

  BufferBudget(Loop& loop, std::size_t limit);

  bool has_room_to_pipeline() const { return in_flight_ < limit_ / 2; }

  // For a read from the logs, which must give it back when it has its records. `granted` runs at
  // once, unless too many reads are under way.
  void lend(std::size_t wanted, Callback<Loan> granted);
  void take_back(Loan loan);

 private:
  bool can_lend() const;
  Loan make_loan(std::size_t wanted);
  void serve_borrowers();
  void write_off_loans();

  std::size_t limit_;
  std::size_t held_ = 0;
  std::size_t lent_ = 0;
  std::size_t in_flight_ = 0;
  std::list<Holder*> holders_;            // The longest without progress first.
  std::deque<Callback<Loan>> borrowers_;  // Each gets the smallest loan, so that many get one.
  std::uint64_t round_ = 0;               // Loans of earlier rounds have been written off.
  EndOfTurn serve_soon_;
  Timer write_off_;
};

}  // namespace paceline
