#include "restore/broker_survey.h"

#include "base/ranges.h"
#include "restore/generation_fence.h"
#include "storage/log.h"

namespace paceline {
namespace {

constexpr std::size_t survey_open_files = 16;
constexpr std::size_t survey_producers = 1024;  // Nothing is saved of them.

}  // namespace

Result<BrokerSurvey> survey_broker(const Workbench& bench) {
  const std::vector<std::string>& paths = bench.settings.log_directories;
  if (!bench.settings.is_broker) return failure("node {} is not a broker", bench.settings.id);
  // A disk that is not mounted must not pass for an empty one.
  for (const std::string& path : paths) {
    if (!bench.has_been_used(path)) return failure("no broker has ever used {}", path);
  }
  DataDirectories directories = TRY(bench.lock(paths));
  const std::vector<LogLocation> locations = TRY(directories.find_logs(bench.logger));
  if (!directories.failures().empty()) {
    const auto& [path, reason] = *directories.failures().begin();
    return failure("{}; if {} is lost, leave it out of log.dirs", reason.message, path);
  }
  GenerationFence fence(bench.disk, bench.logger);
  fence.load(paths, directories, {});
  BrokerSurvey survey{.broker = bench.settings.id,
                      .cluster_id = directories.cluster_id(),
                      .taken_at = bench.now,
                      .generation = raw(fence.newest())};

  const PartitionOffsets marks = load_high_watermarks(bench.disk, paths);
  const auto settings =
      std::make_shared<const TopicSettings>(TopicSettings::from(bench.settings.layers()));
  FileCache files(bench.disk, survey_open_files);
  PartitionOffsets ends;
  for (const LogLocation& location : locations) {
    const auto log = TRY(Log::open(files, location, settings, bench.now, survey_producers));
    for (const std::string& repair : log->take_repairs())
      bench.logger.warn("{}: {}", location.directory(), repair);
    const Offset* mark = find_in(marks, location.id);
    ends[location.id] = log->end();
    survey.logs.push_back({location.topic, location.id, log->epochs().entries(), log->start(),
                           log->end(), mark != nullptr ? *mark : Offset{}, log->max_timestamp()});
  }
  survey.clean_stop_epoch = directories.clean_stop_epoch(ends);
  return survey;
}

}  // namespace paceline
