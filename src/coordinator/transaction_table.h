#pragma once

#include <functional>
#include <map>
#include <set>

#include "coordinator/reply_gate.h"
#include "coordinator/transaction.h"
#include "coordinator/transaction_world.h"
#include "protocol/describe_transactions.h"

namespace paceline {

// The transactional ids of one partition of __transaction_state, while this broker leads it. Like a
// GroupTable it changes at once and hands out the entries to append, and nothing outside learns of
// a change before that is committed.
class TransactionTable {
 public:
  using World = TransactionWorld;
  static constexpr std::string_view cost_of_lost_entries =
      "transactions go on without them, and some may be torn or left open";

  explicit TransactionTable(TransactionWorld& world) : world_(world) {}
  TransactionTable(const TransactionTable&) = delete;
  TransactionTable& operator=(const TransactionTable&) = delete;
  ~TransactionTable();

  // Loading. `log_end` is where the first new entry will go.
  Result<> replay(const StateEntry& entry);
  void resume(Offset log_end);

  // Requests. While an id's last transaction is ending they wait a little, and do not fail at once.
  void claim(const std::string& id, const Transaction::Claim& claim,
             Answer<ProducerIdentity> answer);
  void add(const std::string& id, ProducerIdentity producer, std::vector<PartitionId> partitions,
           Answer<void> answer);
  void verify(const std::string& id, ProducerIdentity producer, PartitionId partition,
              Answer<void> answer);
  void end(const std::string& id, const Transaction::End& request, Answer<ProducerIdentity> answer);
  void describe(const std::string& id, Answer<DescribeTransactionsResponse::Described> answer);
  void for_each(const std::function<void(const std::string&, const Transaction&)>& visit) const;

  // Other events
  void set_can_commit(bool can) { can_commit_ = can; }
  void on_time();
  void on_committed(Offset high_watermark) { gate_.open_up_to(committed_ = high_watermark); }
  void on_markers_written(const std::string& id);
  // Answers everyone who is waiting. The table is of no use afterwards.
  void abandon(ErrorCode reason);

  // Effects
  std::vector<std::vector<StateEntry>> take_changes();
  // Committed, and so beyond recall. Each must be answered with `on_markers_written`.
  struct Decision {
    std::string id;
    ProducerIdentity producer;
    Ending ending;
    std::set<PartitionId> partitions;
  };
  std::vector<Decision> take_decisions();
  std::optional<Instant> next_deadline() const;

 private:
  struct Waiter {
    Instant deadline;
    Callback<ErrorCode> proceed;  // Or fail with the error.
  };
  struct Slot {
    Transaction transaction;
    std::optional<Instant> times_out;
    std::vector<Waiter> waiters;
    std::optional<Instant> wake;
    std::size_t bytes = 0;
  };
  using Slots = std::map<std::string, Slot>;
  // For a request that ends a transaction itself.
  enum class AfterMarkers : std::uint8_t { nothing, ask_again };

  // `act(transaction)` returns the outcome, and must change nothing if that is a refusal.
  template <typename Response, typename Act>
  void step(const std::string& id, Act act, Answer<Response> answer,
            AfterMarkers after = AfterMarkers::nothing);
  void settle(Slots::iterator entry);
  bool evict_idlest_ids();
  void expire_ids(std::int64_t idle_ms);

  TransactionWorld& world_;
  Slots slots_;
  std::set<std::pair<Instant, std::string>> wakes_;
  std::optional<Instant> next_expiry_check_;
  Instant next_eviction_;
  std::size_t waiter_count_ = 0;
  bool can_commit_ = true;

  // All that happens to an id in one turn is stored in one entry.
  std::set<std::string> changed_;
  std::vector<Callback<ErrorCode>> replies_;
  std::vector<std::string> just_decided_;
  std::multimap<Offset, std::string> decided_;  // By where the log must be committed.
  Offset end_{};
  Offset committed_{};
  ReplyGate gate_;
};

}  // namespace paceline
