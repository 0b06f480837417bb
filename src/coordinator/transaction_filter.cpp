#include "coordinator/transaction_filter.h"

#include "coordinator/topic_matcher.h"

namespace paceline {

Refusable<std::shared_ptr<const TransactionFilter>> TransactionFilter::from(
    const ListTransactionsRequest& request, Timestamp now) {
  const auto filter = std::make_shared<TransactionFilter>();
  filter->states_ = {request.states.begin(), request.states.end()};
  filter->producers_ = {request.producers.begin(), request.producers.end()};
  filter->longer_than_ms_ = request.longer_than_ms;
  filter->now_ = now;
  if (request.pattern && !request.pattern->empty())
    filter->matches_ = TRY(TopicMatcher::compile(*request.pattern));
  // Kafka knows these two as well, and never lists them either.
  std::set<std::string_view> known{"Dead", "PrepareEpochFence"};
  for (TransactionState state{}; state <= TransactionState::aborted; state = successor(state))
    known.insert(name_of(state));
  for (const std::string& state : filter->states_) {
    if (!known.contains(state)) filter->unknown_states_.push_back(state);
  }
  return filter;
}

bool TransactionFilter::admits(const std::string& id, const Transaction& transaction) const {
  return (states_.empty() || states_.contains(name_of(transaction.state()))) &&
         (producers_.empty() || producers_.contains(transaction.holder().id)) &&
         (longer_than_ms_ < 0 || older_than(transaction.began_at(), now_, longer_than_ms_)) &&
         (!matches_ || matches_(id));
}

}  // namespace paceline
