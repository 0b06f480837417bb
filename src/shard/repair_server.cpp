#include "shard/repair_server.h"

#include "base/ranges.h"

namespace paceline {
namespace {

constexpr std::size_t most_askers = 16;
constexpr std::size_t bytes_per_repair = 1 * mib;

}  // namespace

void RepairServer::accept(const Hello& hello, std::unique_ptr<Socket> socket) {
  if (askers_.size() >= most_askers) return;  // It asks again later.
  const std::uint64_t id = next_id_++;
  Asker& asker = askers_[id];
  asker.node = hello.node;
  asker.connection = std::make_unique<PeerConnection>(
      context_.loop, std::move(socket),
      answer_hello(hello, context_.self, context_.image.cluster().id), 10s,
      PeerConnection::Handlers{[this, &asker](const Bytes& frame) {
                                 return dispatch_peer_frame<RepairRequest>(
                                     frame, [&](const RepairRequest& request) {
                                       return answer(asker, request);
                                     });
                               },
                               [this, id] { askers_.erase(id); }});
}

Result<> RepairServer::answer(Asker& asker, const RepairRequest& request) {
  if (asker.is_waiting || asker.connection->queued_bytes() > 0)
    return failure("it does not wait for its reply");
  Replica* replica = find_replica(replicas_, request.partition);
  const PartitionRecord* record = context_.image.find_partition(request.partition);
  if (replica == nullptr || record == nullptr || !contains(record->replicas, asker.node) ||
      request.from < replica->log().start() || request.limit <= request.from) {
    asker.connection->send(RepairReply{});
    return {};
  }
  const Log& log = replica->log();
  if (request.from >= log.end() || log.epochs().epoch_at(request.from) != request.epoch) {
    asker.connection->send(RepairReply{.never_had_it = true});
    return {};
  }
  if (request.from < log.compaction().rewritten_end) {
    asker.connection->send(RepairReply{.is_compacted = true});
    return {};
  }
  asker.is_waiting = true;
  replica->read({request.from, std::min(request.limit, log.end()), bytes_per_repair},
                asker.lifetime.guard([&asker](Result<LogSlice> slice) {
                  asker.is_waiting = false;
                  asker.connection->send(
                      RepairReply{.records = slice ? std::move(slice->records) : Payload{}});
                }));
  return {};
}

}  // namespace paceline
