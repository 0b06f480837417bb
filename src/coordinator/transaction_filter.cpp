#include "coordinator/transaction_filter.h"

#include "coordinator/name_pattern.h"

namespace paceline {

TransactionFilter::TransactionFilter(const ListTransactionsRequest& request, Timestamp now)
    : states_(request.states.begin(), request.states.end()),
      producers_(request.producers.begin(), request.producers.end()),
      longer_than_ms_(request.longer_than_ms),
      now_(now),
      pattern_(request.pattern.value_or("")) {
  // Kafka knows these two as well, and never lists them either.
  std::set<std::string_view> known{"Dead", "PrepareEpochFence"};
  for (TransactionState state{}; state <= TransactionState::aborted; state = successor(state))
    known.insert(name_of(state));
  for (const std::string& state : states_) {
    if (!known.contains(state)) unknown_states_.push_back(state);
  }
}

bool TransactionFilter::admits(const Transaction& transaction) const {
  return (states_.empty() || states_.contains(name_of(transaction.state()))) &&
         (producers_.empty() || producers_.contains(transaction.holder().id)) &&
         (longer_than_ms_ < 0 || older_than(transaction.began_at(), now_, longer_than_ms_));
}

ListTransactionsResponse TransactionFilter::narrow_by_pattern(
    ListTransactionsResponse response) const {
  std::size_t bytes = 0;
  for (const auto& listed : response.transactions) bytes += listed.id.size();
  const NamePattern pattern(pattern_);
  if (const Refusable<> usable = pattern.check(bytes); !usable)
    return {.error = usable.error().code};
  std::erase_if(response.transactions,
                [&](const auto& listed) { return !pattern.matches(listed.id); });
  return response;
}

}  // namespace paceline
