#include "protocol/list_transactions.h"
#include "api/handlers.h"
#include "api/scatter.h"
#include "coordinator/transaction_filter.h"

namespace paceline {

void handle(ApiContext& context, const ListTransactionsRequest& request, const Exchange& exchange) {
  const auto filter =
      std::make_shared<const TransactionFilter>(request, context.loop().wall_time());
  const auto list = [filter](Shard& shard, Callback<ListTransactionsResponse> done) {
    const auto part = std::make_shared<ListTransactionsResponse>();
    shard.transaction_coordinators().for_each(
        [filter, part](const std::string& id, const Transaction& transaction) {
          if (filter->admits(transaction))
            part->transactions.push_back(
                {id, transaction.holder().id, std::string{name_of(transaction.state())}});
        },
        [part, done = std::move(done)](ErrorCode error) mutable {
          part->error = error;
          done(std::move(*part));
        });
  };
  ask_every_shard<ListTransactionsResponse>(
      context, list, [&context, exchange, filter](std::vector<ListTransactionsResponse> parts) {
        ListTransactionsResponse response{.unknown_states = filter->unknown_states()};
        for (ListTransactionsResponse& part : parts) {
          if (part.error != ErrorCode::none)
            return exchange.reply(ListTransactionsResponse{.error = part.error});
          std::ranges::move(part.transactions, std::back_inserter(response.transactions));
        }
        if (!filter->has_pattern()) return exchange.reply(response);
        context.loop().compute(
            [filter, response = std::move(response)]() mutable {
              return filter->narrow_by_pattern(std::move(response));
            },
            [exchange](const ListTransactionsResponse& narrowed) { exchange.reply(narrowed); });
      });
}

}  // namespace paceline
