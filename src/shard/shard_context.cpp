#include "shard/shard_context.h"

#include "protocol/records.h"

namespace paceline {

ShardContext::ShardContext(const Setup& setup)
    : loop(setup.loop),
      disk(setup.disk),
      logger(setup.logger),
      settings(setup.settings),
      self(setup.settings.id),
      index(setup.index),
      count(setup.count),
      lag_limit(setup.settings.layers().millis("replica.lag.time.max.ms")),
      files(setup.disk, setup.open_file_budget),
      outlet_(setup.outlet),
      send_soon_(setup.loop,
                 [this] {
                   outlet_.send_to_controller(std::exchange(proposals_, {}),
                                              std::exchange(reports_, {}));
                 }),
      forget_decompressed_(setup.loop, [this] { decompressed_ = 0; }) {}

bool ShardContext::may_decompress() const { return decompressed_ < max_decompressed_batch_size; }

void ShardContext::note_decompressed(std::size_t bytes) {
  decompressed_ += bytes;
  forget_decompressed_.request();
}

void ShardContext::propose(IsrProposal proposal) {
  proposals_.push_back(std::move(proposal));
  send_soon_.request();
}

void ShardContext::report(const LogReport& report) {
  reports_.push_back(report);
  send_soon_.request();
}

void ShardContext::fail(const Error& reason) { outlet_.fail(reason); }

void ShardContext::complain(std::string_view partition, const Error& error) {
  if (last_complaint_ && loop.now() - *last_complaint_ < 5s) return;
  last_complaint_ = loop.now();
  logger.error("{}: {}", partition, error.message);
}

}  // namespace paceline
