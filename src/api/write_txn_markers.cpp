#include "protocol/write_txn_markers.h"
#include "api/handlers.h"
#include "api/scatter.h"
#include "protocol/internal_topics.h"

namespace paceline {

// Coordinators have a protocol of their own, so this comes from an operator who ends a hung
// transaction.
void handle(ApiContext& context, const WriteTxnMarkersRequest& request, const Exchange& exchange) {
  // Each takes a write of its own, within one turn.
  constexpr std::size_t most_markers = 1000;
  using Abort = std::pair<PartitionId, Marker>;
  WriteTxnMarkersResponse response;
  Scatter<Abort, ErrorCode> aborts;
  std::size_t count = 0;
  for (const auto& wanted : request.markers) {
    auto& topics =
        response.markers.emplace_back(WriteTxnMarkersResponse::Written{wanted.producer}).topics;
    const Marker marker{{wanted.producer, wanted.epoch}, Ending::abort, wanted.coordinator_epoch};
    const bool is_valid = !wanted.commits && raw(wanted.producer) >= 0 && raw(wanted.epoch) >= 0 &&
                          find_transactions_topic(context.image()) != nullptr;
    for (const auto& [name, partitions] : wanted.topics) {
      topics.push_back({name});
      for (const std::int32_t index : partitions) {
        auto target = route(context, context.image().find_topic(name), index);
        if (target && name == transactions_topic)
          target = std::unexpected(ErrorCode::invalid_topic_exception);
        if (target && (!is_valid || ++count > most_markers))
          target = std::unexpected(ErrorCode::invalid_request);
        topics.back().partitions.push_back({index, target ? ErrorCode::none : target.error()});
        if (target) aborts.add(target->shard, {target->partition, marker});
      }
    }
  }
  std::move(aborts).run_each(
      context,
      [](Shard& shard, const Abort& abort, Callback<ErrorCode> done) {
        shard.transaction_server().abort(abort.first, abort.second, std::move(done));
      },
      [exchange, response = std::move(response)](const std::vector<ErrorCode>& errors) mutable {
        auto error = errors.begin();
        for (auto& marker : response.markers) {
          for (auto& topic : marker.topics) {
            for (auto& partition : topic.partitions) {
              if (partition.error == ErrorCode::none) partition.error = *error++;
            }
          }
        }
        exchange.reply(response);
      });
}

}  // namespace paceline
