#pragma once

#include <set>

#include "coordinator/transaction.h"
#include "protocol/list_transactions.h"

namespace paceline {

// What a ListTransactions request asks for. Any thread may use it.
class TransactionFilter {
 public:
  TransactionFilter(const ListTransactionsRequest& request, Timestamp now);

  bool admits(const Transaction& transaction) const;
  bool has_pattern() const { return !pattern_.empty(); }
  // Takes out those whose ids do not match. It is too slow for a shard.
  ListTransactionsResponse narrow_by_pattern(ListTransactionsResponse response) const;
  const std::vector<std::string>& unknown_states() const { return unknown_states_; }

 private:
  std::set<std::string, std::less<>> states_;
  std::vector<std::string> unknown_states_;
  std::set<ProducerId> producers_;
  std::int64_t longer_than_ms_ = -1;
  Timestamp now_{};
  std::string pattern_;
};

}  // namespace paceline
