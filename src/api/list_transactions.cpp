#include "protocol/list_transactions.h"
#include "api/handlers.h"
#include "api/scatter.h"
#include "coordinator/transaction_filter.h"

namespace paceline {

void handle(ApiContext& context, const ListTransactionsRequest& request, const Exchange& exchange) {
  const auto filter = TransactionFilter::from(request, context.loop().wall_time());
  if (!filter) return exchange.reply(ListTransactionsResponse{.error = filter.error().code});
  const auto list = [filter = *filter](Shard& shard, Callback<ListTransactionsResponse> done) {
    const auto part = std::make_shared<ListTransactionsResponse>();
    shard.transaction_coordinators().for_each(
        [filter, part](const std::string& id, const Transaction& transaction) {
          if (filter->admits(id, transaction))
            part->transactions.push_back(
                {id, transaction.holder().id, std::string{name_of(transaction.state())}});
        },
        [part, done = std::move(done)](ErrorCode error) mutable {
          part->error = error;
          done(std::move(*part));
        });
  };
  ask_every_shard<ListTransactionsResponse>(
      context, list, [exchange, filter = *filter](std::vector<ListTransactionsResponse> parts) {
        ListTransactionsResponse response{.unknown_states = filter->unknown_states()};
        for (ListTransactionsResponse& part : parts) {
          if (part.error != ErrorCode::none)
            return exchange.reply(ListTransactionsResponse{.error = part.error});
          std::ranges::move(part.transactions, std::back_inserter(response.transactions));
        }
        exchange.reply(response);
      });
}

}  // namespace paceline
