#pragma once

#include <functional>
#include <memory>
#include <set>

#include "coordinator/transaction.h"
#include "protocol/list_transactions.h"

namespace paceline {

// What a ListTransactions request asks for. Any thread may use it.
class TransactionFilter {
 public:
  static Refusable<std::shared_ptr<const TransactionFilter>> from(
      const ListTransactionsRequest& request, Timestamp now);

  bool admits(const std::string& id, const Transaction& transaction) const;
  const std::vector<std::string>& unknown_states() const { return unknown_states_; }

 private:
  std::set<std::string, std::less<>> states_;
  std::vector<std::string> unknown_states_;
  std::set<ProducerId> producers_;
  std::int64_t longer_than_ms_ = -1;
  Timestamp now_{};
  std::function<bool(const std::string&)> matches_;
};

}  // namespace paceline
