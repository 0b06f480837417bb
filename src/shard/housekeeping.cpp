#include "shard/housekeeping.h"

#include "storage/data_directories.h"

namespace paceline {
namespace {

constexpr std::string_view retention_interval = "log.retention.check.interval.ms";
constexpr std::string_view checkpoint_interval = "log.flush.offset.checkpoint.interval.ms";
constexpr std::string_view watermark_interval = "replica.high.watermark.checkpoint.interval.ms";

constexpr Duration probe_interval = 2s;

}  // namespace

Housekeeping::Housekeeping(ShardContext& context, const ReplicaTable& replicas)
    : context_(context),
      replicas_(replicas),
      retention_(context.loop, [this] { apply_retention(); }),
      checkpoint_(context.loop, [this] { checkpoint(); }),
      watermarks_(context.loop, [this] { save_watermarks(); }),
      probe_(context.loop, [this] { probe_directories(); }) {
  if (context.index == 0) probe_.arm(probe_interval);
  const SettingLayers settings = context.settings.layers();
  retention_.arm(settings.millis(retention_interval));
  checkpoint_.arm(settings.millis(checkpoint_interval));
  watermarks_.arm(settings.millis(watermark_interval));
}

void Housekeeping::apply_retention() {
  const SettingLayers settings = context_.settings.layers();
  const std::int64_t producer_lifetime =
      context_.live_settings().number("producer.id.expiration.ms");
  for (const auto& [id, replica] : replicas_) {
    replica->keeper().apply_retention();
    replica->log().expire_producers(context_.loop.wall_time(), producer_lifetime);
  }
  retention_.arm(settings.millis(retention_interval));
}

void Housekeeping::checkpoint() {
  for (const auto& [id, replica] : replicas_) {
    replica->log().cool();
    replica->keeper().checkpoint_if_worthwhile();
  }
  checkpoint_.arm(context_.settings.layers().millis(checkpoint_interval));
}

// Files that are open go on working in a directory that has been removed or unmounted.
void Housekeeping::probe_directories() {
  for (LogDirectory& directory : context_.directories) {
    if (directory.has_failed || !being_probed_.insert(directory.path()).second) continue;
    context_.loop.compute(
        [&disk = context_.disk, path = directory.path()] { return probe_directory(disk, path); },
        lifetime_.guard([this, &directory](const Result<>& probed) {
          being_probed_.erase(directory.path());
          if (!probed) context_.fail_directory(directory, probed.error());
        }));
  }
  probe_.arm(probe_interval);
}

void Housekeeping::save_watermarks() {
  HighWatermarks marks;
  for (const auto& [id, replica] : replicas_) {
    if (replica->high_watermark() > Offset{0})
      marks.partitions.push_back({id, replica->high_watermark()});
  }
  const auto home = std::ranges::find(context_.directories, false, &LogDirectory::has_failed);
  if (marks == saved_ || home == context_.directories.end()) {
    if (on_finished_) return std::exchange(on_finished_, nullptr)();
    return watermarks_.arm(context_.settings.layers().millis(watermark_interval));
  }
  saved_ = marks;
  saving_ = true;
  context_.loop.compute(
      [&disk = context_.disk, directory = home->path(), shard = context_.index,
       marks = std::move(marks)] { return save_high_watermarks(disk, directory, shard, marks); },
      lifetime_.guard([this, &directory = *home](const Result<>& saved) {
        saving_ = false;
        if (!saved && is_disk_failure(saved.error()))
          context_.fail_directory(directory, saved.error());
        if (!saved) context_.complain("high watermarks", saved.error());
        if (on_finished_) return save_watermarks();
        if (!saved) saved_ = {};
        watermarks_.arm(context_.settings.layers().millis(watermark_interval));
      }));
}

void Housekeeping::finish(Task done) {
  retention_.cancel();
  checkpoint_.cancel();
  watermarks_.cancel();
  probe_.cancel();
  on_finished_ = std::move(done);
  if (!saving_) save_watermarks();
}

}  // namespace paceline
