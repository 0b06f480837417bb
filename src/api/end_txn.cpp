#include "protocol/end_txn.h"
#include "api/handlers.h"
#include "api/transaction_call.h"

namespace paceline {

void handle(ApiContext& context, const EndTxnRequest& request, const Exchange& exchange) {
  const bool raises_epoch = exchange.version() >= 5;
  auto end = [&context, request, raises_epoch, exchange](std::optional<ProducerId> fresh_id) {
    const Transaction::End wanted{{request.producer, request.epoch},
                                  request.commits ? Ending::commit : Ending::abort,
                                  raises_epoch,
                                  fresh_id};
    ask_transaction<ProducerIdentity>(
        context, request.transactional_id,
        [id = request.transactional_id, wanted](TransactionTable& table,
                                                Answer<ProducerIdentity> answer) {
          table.end(id, wanted, std::move(answer));
        },
        [&context, exchange](const Refusable<ProducerIdentity>& next) {
          if (next)
            return exchange.reply(EndTxnResponse{.producer = next->id, .epoch = next->epoch});
          exchange.reply(EndTxnResponse{
              .error = error_for_producer(context, next.error(), exchange.version() >= 2)});
        });
  };
  if (raises_epoch && request.epoch == Transaction::last_usable_epoch)
    return context.producer_ids.take(std::move(end));
  end(std::nullopt);
}

}  // namespace paceline
