#pragma once

#include <map>

#include "base/logger.h"
#include "io/disk.h"
#include "storage/file_names.h"
#include "storage/files.h"

namespace paceline {

using PartitionOffsets = std::map<PartitionId, Offset>;

// A node's directories, locked and checked to be its own for as long as this lives.
class DataDirectories {
 public:
  // Creates those that are new. One that the system cannot serve is left out, unless all are.
  static Result<DataDirectories> open(Disk& disk, const std::vector<std::string>& paths,
                                      NodeId node, Random& random);

  const std::optional<std::string>& cluster_id() const { return cluster_id_; }
  std::vector<Uuid> ids() const;

  // By path, with the reason. They are not used again until the next start.
  const std::map<std::string, Error>& failures() const { return failures_; }
  void note_failure(const std::string& path, const Error& reason) {
    failures_.emplace(path, reason);
  }

  // Binds every directory to the cluster, or fails if they belong to another.
  // From a higher format level on, an earlier release leaves them alone.
  Result<> join(const std::string& cluster_id, std::int16_t format_level = 1);
  // Whether `join` has yet to succeed with that level in some directory, as on a full disk.
  bool lags_behind(std::int16_t format_level) const;

  // Also clears away what a deletion left behind.
  Result<std::vector<LogLocation>> find_logs(Logger& logger);

  // The broker epoch at the last stop, if that stop flushed exactly the logs that are here now.
  // Neither vouches for anything while a directory has failed.
  std::optional<BrokerEpoch> clean_stop_epoch(const PartitionOffsets& log_ends) const;
  Result<> record_clean_stop(BrokerEpoch epoch, const PartitionOffsets& log_ends) const;

 private:
  struct Directory {
    std::string path;
    DirectoryIdentity identity;
    std::unique_ptr<DirectoryLock> lock;
  };

  explicit DataDirectories(Disk& disk) : disk_(&disk) {}
  Result<> add(const std::string& path, NodeId node, Random& random);
  static Result<> check_cluster(const Directory& directory, const std::string& cluster_id);
  Result<std::vector<LogLocation>> find_logs_in(const std::string& path, Logger& logger) const;

  Disk* disk_;
  std::vector<Directory> directories_;
  std::map<std::string, Error> failures_;
  std::optional<std::string> cluster_id_;
};

// Fails if the directory has vanished, or can no longer be written.
Result<> probe_directory(Disk& disk, const std::string& path);

// Each shard saves its own file. An old or missing value is safe: it only hides committed records
// until the ISR has spoken again.
PartitionOffsets load_high_watermarks(Disk& disk, const std::vector<std::string>& directories);
Result<> save_high_watermarks(Disk& disk, const std::string& directory, std::size_t shard,
                              const HighWatermarks& marks);

// Renames the directory, which frees its name at once, and returns the path to remove at leisure.
Result<std::string> retire_log(Disk& disk, const LogLocation& location);

}  // namespace paceline
