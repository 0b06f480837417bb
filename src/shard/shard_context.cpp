#include "shard/shard_context.h"

#include "protocol/records.h"
#include "replication/producer_table.h"

namespace paceline {

ShardContext::ShardContext(const Setup& setup)
    : loop(setup.loop),
      disk(setup.disk),
      logger(setup.logger),
      settings(setup.settings),
      security(setup.security),
      self(setup.settings.id),
      index(setup.index),
      count(setup.count),
      lag_limit(setup.settings.layers().millis("replica.lag.time.max.ms")),
      handover_timeout(setup.settings.handover_timeout()),
      most_producers(
          std::max<std::size_t>(setup.settings.layers().size("producer.state.max.bytes") /
                                    (ProducerTable::bytes_per_producer * setup.count),
                                2)),
      attentive(setup.loop, pulse_interval(setup.settings)),
      files(setup.disk, setup.open_file_budget),
      outlet_(setup.outlet),
      send_soon_(setup.loop, [this] { outlet_.send_to_controller(std::exchange(reports_, {})); }),
      forget_decompressed_(setup.loop, [this] { decompressed_ = 0; }) {
  for (const std::string& path : settings.log_directories) {
    directories.emplace_back(LogDirectory::Setup{
        disk, attentive, path, settings.layers().size("log.dir.reserved.bytes"), count});
  }
}

LogDirectory& ShardContext::directory_at(const std::string& path) {
  const auto found = std::ranges::find(directories, path, &LogDirectory::path);
  INVARIANT(found != directories.end(), "{} is not one of log.dirs", path);
  return *found;
}

bool ShardContext::may_decompress() const { return decompressed_ < max_decompressed_batch_size; }

void ShardContext::note_decompressed(std::size_t bytes) {
  decompressed_ += bytes;
  forget_decompressed_.request();
}

void ShardContext::propose(IsrProposal proposal) {
  reports_.proposals.push_back(std::move(proposal));
  send_soon_.request();
}

void ShardContext::report(const LogReport& report) {
  reports_.logs.push_back(report);
  send_soon_.request();
}

void ShardContext::report(const ConditionReport& report) {
  reports_.conditions.push_back(report);
  send_soon_.request();
}

void ShardContext::fail_directory(LogDirectory& directory, const Error& reason) {
  if (!std::exchange(directory.has_failed, true)) outlet_.fail_directory(directory.path(), reason);
}

void ShardContext::close_in_pool(std::vector<std::shared_ptr<File>> unlinked) const {
  if (!unlinked.empty())
    loop.offload([files = std::move(unlinked)]() mutable { files.clear(); }, [] {});
}

void ShardContext::complain(std::string_view partition, const Error& error) {
  if (last_complaint_ && loop.now() - *last_complaint_ < 5s) return;
  last_complaint_ = loop.now();
  logger.error("{}: {}", partition, error.message);
}

}  // namespace paceline
