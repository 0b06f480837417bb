#include "storage/data_directories.h"

#include "base/text.h"
#include "metadata/image.h"
#include "protocol/topic_name.h"
#include "storage/format_check.h"
#include "storage/sealed_file.h"

namespace paceline {
namespace {

constexpr std::string_view clean_stop_name = "clean-stop";
constexpr std::string_view watermarks_prefix = "high-watermarks.";

std::string parent_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

// Without the topic's id, which is inside the directory.
std::optional<LogLocation> parse_log_name(const std::string& root, const DirectoryEntry& entry) {
  const std::size_t dash = entry.name.rfind('-');
  if (!entry.is_directory || dash == std::string::npos) return std::nullopt;
  const std::string topic = entry.name.substr(0, dash);
  const auto index = parse_integer(entry.name.substr(dash + 1));
  if (!index || *index > INT32_MAX || !check_topic_name(topic) ||
      entry.name != fmt::format("{}-{}", topic, *index)) {
    return std::nullopt;
  }
  return LogLocation{root, topic, {.index = static_cast<std::int32_t>(*index)}};
}

Result<std::optional<Uuid>> marked_topic(Disk& disk, const LogLocation& location) {
  for (const DirectoryEntry& entry : TRY(disk.list(location.directory()))) {
    if (entry.name.ends_with(topic_marker_suffix)) {
      return Uuid::parse(entry.name.substr(0, entry.name.size() - topic_marker_suffix.size()));
    }
  }
  return std::nullopt;
}

// As opposed to a directory that is not ours to use, which is a mistake that must stop the start.
bool is_the_systems(const Error& error) {
  return error.code != std::errc{} && error.code != std::errc::not_supported &&
         !is_out_of_descriptors(error);
}

// With no identity there is no telling whose the records are, and unknown topics get deleted.
Result<> check_unused(Disk& disk, const std::string& path) {
  for (const DirectoryEntry& entry : TRY(disk.list(path))) {
    if (entry.name == "meta.properties") {
      return failure("the data directory {} belongs to Apache Kafka; Paceline needs one of its own",
                     path);
    }
    if (const auto log = parse_log_name(path, entry); log && TRY(marked_topic(disk, *log))) {
      return failure("the data directory {} holds partitions, but its file '{}' is gone", path,
                     identity_name);
    }
  }
  return {};
}

}  // namespace

Result<DataDirectories> DataDirectories::open(Disk& disk, const std::vector<std::string>& paths,
                                              NodeId node, Random& random) {
  for (const std::string& path : paths) TRY(check_nothing_is_newer(disk, path));
  DataDirectories all(disk);
  for (const std::string& path : paths) {
    const Result<> added = all.add(path, node, random);
    if (added) continue;
    if (!is_the_systems(added.error()) || all.failures_.size() + 1 == paths.size())
      return std::unexpected(added.error());
    all.note_failure(path, added.error());
  }
  return all;
}

Result<> DataDirectories::add(const std::string& path, NodeId node, Random& random) {
  TRY(disk_->make_directory(path));
  auto lock = disk_->lock(path);
  if (!lock && lock.error().code == std::errc::resource_unavailable_try_again) {
    return failure("the data directory {} is locked by another process", path);
  }
  Directory directory{.path = path, .lock = TRY(std::move(lock))};

  auto identity = read_sealed<DirectoryIdentity>(*disk_, fmt::format("{}/{}", path, identity_name));
  if (!identity && is_missing(identity.error())) {
    TRY(check_unused(*disk_, path));
    identity = DirectoryIdentity{first_format_level, node, Uuid::generate(random)};
    TRY(write_sealed(*disk_, path, identity_name, *identity));
    // Its parents may be new too. One that we may not read is not one that we made.
    for (std::string child = path; child != parent_of(child); child = parent_of(child)) {
      if (!disk_->sync_directory(parent_of(child))) break;
    }
  }
  directory.identity = TRY(std::move(identity));
  TRY(check_format_level(path, directory.identity));
  if (directory.identity.node != node) {
    return failure("the data directory {} belongs to node {}, but node.id is {}", path,
                   directory.identity.node, node);
  }
  if (!cluster_id_) cluster_id_ = directory.identity.cluster_id;
  if (cluster_id_) TRY(check_cluster(directory, *cluster_id_));
  directories_.push_back(std::move(directory));
  return {};
}

Result<> DataDirectories::check_cluster(const Directory& directory, const std::string& cluster_id) {
  const auto& own = directory.identity.cluster_id;
  if (!own || own == cluster_id) return {};
  return failure("the data directory {} belongs to cluster {}, but this cluster is {}",
                 directory.path, *own, printable(cluster_id));
}

std::vector<Uuid> DataDirectories::ids() const {
  std::vector<Uuid> all;
  all.reserve(directories_.size());
  for (const Directory& directory : directories_) all.push_back(directory.identity.directory);
  return all;
}

Result<> DataDirectories::join(const std::string& cluster_id, std::int16_t format_level) {
  for (const Directory& directory : directories_) TRY(check_cluster(directory, cluster_id));
  // One is enough to know the cluster by. A disk that is full or failing is dealt with elsewhere.
  Result<> any_bound = failure("no data directory works");
  for (Directory& directory : directories_) {
    if (failures_.contains(directory.path)) continue;
    DirectoryIdentity identity = directory.identity;
    Result<> bound;
    identity.cluster_id = cluster_id;
    identity.format_level = std::max(identity.format_level, format_level);
    if (identity != directory.identity)
      bound = write_sealed(*disk_, directory.path, identity_name, identity);
    if (bound) directory.identity = identity;
    if (!any_bound) any_bound = directory.identity.cluster_id ? Result<>{} : bound;
  }
  TRY(any_bound);
  cluster_id_ = cluster_id;
  return {};
}

bool DataDirectories::lags_behind(std::int16_t format_level) const {
  return std::ranges::any_of(directories_, [&](const Directory& directory) {
    return directory.identity.format_level < format_level && !failures_.contains(directory.path);
  });
}

Result<std::vector<LogLocation>> DataDirectories::find_logs_in(const std::string& path,
                                                               Logger& logger) const {
  std::vector<LogLocation> logs;
  for (const DirectoryEntry& entry : TRY(disk_->list(path))) {
    auto log = parse_log_name(path, entry);
    if (!log) {
      if (entry.name.ends_with(deleted_suffix)) TRY(disk_->remove(path + "/" + entry.name));
    } else if (const auto topic = TRY(marked_topic(*disk_, *log))) {
      log->id.topic = *topic;
      logs.push_back(std::move(*log));
    } else {
      logger.warn("{} does not say which topic it belongs to, and is left alone", log->directory());
    }
  }
  return logs;
}

Result<std::vector<LogLocation>> DataDirectories::find_logs(Logger& logger) {
  std::map<PartitionId, LogLocation> logs;
  for (const Directory& directory : directories_) {
    const auto found = find_logs_in(directory.path, logger);
    if (!found && is_the_systems(found.error())) {
      note_failure(directory.path, found.error());
      continue;
    }
    for (const LogLocation& log : TRY(found)) {
      if (const auto [other, is_new] = logs.emplace(log.id, log); !is_new) {
        return failure("{} and {} are the same partition", other->second.directory(),
                       log.directory());
      }
    }
  }
  std::vector<LogLocation> all;
  all.reserve(logs.size());
  for (auto& [id, log] : logs) all.push_back(std::move(log));
  return all;
}

std::optional<BrokerEpoch> DataDirectories::clean_stop_epoch(
    const PartitionOffsets& log_ends) const {
  const auto stop = read_sealed<CleanStop>(
      *disk_, fmt::format("{}/{}", directories_.front().path, clean_stop_name));
  if (!stop || !failures_.empty()) return std::nullopt;
  for (const auto& [partition, end] : stop->log_ends) {
    const auto found = log_ends.find(partition);
    if ((found == log_ends.end() ? Offset{0} : found->second) != end) return std::nullopt;
  }
  return stop->epoch;
}

Result<> DataDirectories::record_clean_stop(BrokerEpoch epoch,
                                            const PartitionOffsets& log_ends) const {
  if (!failures_.empty()) return failure("the directory {} has failed", failures_.begin()->first);
  CleanStop stop{.epoch = epoch};
  for (const auto& [partition, end] : log_ends) stop.log_ends.push_back({partition, end});
  return write_sealed(*disk_, directories_.front().path, clean_stop_name, stop);
}

Result<> probe_directory(Disk& disk, const std::string& path) {
  const auto identity = disk.open(fmt::format("{}/{}", path, identity_name), OpenMode::existing);
  if (identity || is_out_of_descriptors(identity.error())) return {};
  return std::unexpected(identity.error());
}

PartitionOffsets load_high_watermarks(Disk& disk, const std::vector<std::string>& directories) {
  PartitionOffsets marks;
  for (const std::string& directory : directories) {
    for (const DirectoryEntry& entry :
         disk.list(directory).value_or(std::vector<DirectoryEntry>{})) {
      if (!entry.name.starts_with(watermarks_prefix) || entry.name.ends_with(temporary_suffix))
        continue;
      const auto file = read_sealed<HighWatermarks>(disk, directory + "/" + entry.name);
      for (const auto& [partition, mark] : file.value_or(HighWatermarks{}).partitions) {
        marks[partition] = std::max(marks[partition], mark);
      }
    }
  }
  return marks;
}

Result<> save_high_watermarks(Disk& disk, const std::string& directory, std::size_t shard,
                              const HighWatermarks& marks) {
  return write_sealed(disk, directory, fmt::format("{}{}", watermarks_prefix, shard), marks);
}

Result<std::string> retire_log(Disk& disk, const LogLocation& location) {
  std::string retired = fmt::format("{}/{}.{}{}", location.root, location.id.topic.to_string(),
                                    location.id.index, deleted_suffix);
  // A log that could never be created may have the name of another topic's directory.
  TRY(disk.open(location.topic_marker(), OpenMode::existing));
  const Result<> renamed = disk.rename(location.directory(), retired);
  // A new name can take space, and a full disk is when deleting matters most.
  if (!renamed && is_out_of_space(renamed.error())) {
    for (const DirectoryEntry& entry : TRY(disk.list(location.directory()))) {
      if (!entry.name.ends_with(topic_marker_suffix))
        TRY(disk.remove(location.directory() + "/" + entry.name));
    }
    TRY(disk.remove(location.directory()));
    return retired;
  }
  TRY(renamed);
  return retired;
}

}  // namespace paceline
