#include "shard/transaction_server.h"

#include "base/marks.h"
#include "protocol/internal_topics.h"
#include "shard/leadership.h"

namespace paceline {
namespace {

template <typename Outcome>
auto reporting_error_to(Callback<ErrorCode> done) {
  return [done = std::move(done)](const Outcome& outcome) mutable {
    done(outcome ? ErrorCode::none : outcome.error().code);
  };
}

}  // namespace

void TransactionServer::accept(const Hello& hello, std::unique_ptr<Socket> socket) {
  constexpr Duration longest_silence = 60s;
  ShardContext& context = shard_.context;
  const std::uint64_t id = next_caller_++;
  Caller& caller = callers_[id];
  const auto answer = [this, &caller](const auto& request) {
    serve(request, caller.lifetime.guard([&caller, call = request.call](ErrorCode error) {
      caller.connection->send(TransactionReply{call, error});
    }));
  };
  caller.connection = std::make_unique<PeerConnection>(
      context.loop, std::move(socket),
      answer_hello(hello, context.self, context.image.cluster().id), longest_silence,
      PeerConnection::Handlers{[answer](const Bytes& frame) {
                                 return dispatch_peer_frame<EnlistRequest, MarkerRequest>(frame,
                                                                                          answer);
                               },
                               [this, id] { callers_.erase(id); }});
}

void TransactionServer::serve(const EnlistRequest& request, Callback<ErrorCode> done) const {
  shard_.transactions.call(
      request.coordinator,
      [request, done = std::move(done)](const Refusable<TransactionTable*>& table) mutable {
        if (!table) return done(table.error().code);
        const ProducerIdentity producer{request.producer, request.epoch};
        Answer<void> answer = reporting_error_to<Refusable<>>(std::move(done));
        request.adds ? (*table)->add(request.transactional_id, producer, {request.partition},
                                     std::move(answer))
                     : (*table)->verify(request.transactional_id, producer, request.partition,
                                        std::move(answer));
      });
}

// A marker that was held up could end the producer's next transaction. That began only after some
// later request for the same marker had succeeded: either with a later leader, or else here.
void TransactionServer::serve(const MarkerRequest& request, Callback<ErrorCode> done) {
  const auto leader = shard_.queries.find_leader({request.partition, request.leader_epoch});
  if (!leader) return done(leader.error());
  const std::pair order{request.coordinator_epoch, request.call};
  auto& latest = latest_markers_.try_emplace(request.coordinator, order).first->second;
  if (order < latest) {
    reached(Mark::stale_marker_refused);
    return done(ErrorCode::transaction_coordinator_fenced);
  }
  latest = order;
  write_marker(**leader,
               {{request.producer, request.epoch},
                request.commits ? Ending::commit : Ending::abort,
                request.coordinator_epoch},
               std::move(done));
}

void TransactionServer::abort(PartitionId partition, const Marker& marker,
                              Callback<ErrorCode> done) const {
  const auto leader = shard_.queries.find_leader({partition});
  if (!leader) return done(leader.error());
  // The operator means the transaction that was listed, and not one that has begun since.
  const OpenTransaction* open = (*leader)->log().transactions().find_open(marker.producer.id);
  if (open != nullptr && marker.producer.epoch < open->epoch)
    return done(ErrorCode::invalid_producer_epoch);
  shard_.context.logger.warn("{}: aborting the transaction of producer {} on request",
                             (*leader)->name(), marker.producer.id);
  write_marker(**leader, marker, std::move(done));
}

// Even if no transaction is open, since only a commit shows that this log is still the partition's.
void TransactionServer::write_marker(Replica& leader, const Marker& marker,
                                     Callback<ErrorCode> done) const {
  shard_.gate.note_marker(leader.id(), marker.producer.id);
  if (leader.log().location().topic != offsets_topic)
    return leader.leadership()->append_marker(marker,
                                              reporting_error_to<AppendResult>(std::move(done)));
  shard_.groups.call(
      leader.id(), [marker, done = std::move(done)](const Refusable<GroupTable*>& table) mutable {
        if (!table) return done(table.error().code);
        (*table)->end_transaction(marker, reporting_error_to<Refusable<>>(std::move(done)));
      });
}

}  // namespace paceline
