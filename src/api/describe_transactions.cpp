#include <set>

#include "api/handlers.h"
#include "api/transaction_call.h"
#include "protocol/describe_transactions.h"

namespace paceline {

void handle(ApiContext& context, const DescribeTransactionsRequest& request,
            const Exchange& exchange) {
  using Described = DescribeTransactionsResponse::Described;
  const auto response = std::make_shared<DescribeTransactionsResponse>();
  const Join all([exchange, response] { exchange.reply(*response); });
  // Each id once, or a small request could ask for a huge reply.
  std::set<std::string_view> seen;
  for (const std::string& id : request.ids) {
    if (!seen.insert(id).second) continue;
    response->transactions.push_back({.id = id});
    ask_transaction<Described>(
        context, id,
        [id](TransactionTable& table, Answer<Described> answer) {
          table.describe(id, std::move(answer));
        },
        [response, place = seen.size() - 1,
         finished = all.branch()](Refusable<Described> described) mutable {
          if (described) {
            response->transactions[place] = std::move(*described);
          } else {
            response->transactions[place].error = described.error().code;
          }
          finished();
        });
  }
  all.seal();
}

}  // namespace paceline
