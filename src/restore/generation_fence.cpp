#include "restore/generation_fence.h"

#include "base/ranges.h"
#include "restore/restore_files.h"
#include "storage/sealed_file.h"
#include "storage/stray_logs.h"

namespace paceline {
namespace {

constexpr std::string_view generation_file_name = "generation";

}  // namespace

void GenerationFence::load(const std::vector<std::string>& paths,
                           const DataDirectories& directories, std::vector<LogLocation> logs) {
  logs_at_start_ = std::move(logs);
  for (const std::string& path : paths) {
    if (directories.failures().contains(path)) continue;
    // One that cannot be read counts as the oldest, which errs towards keeping logs.
    const auto mark =
        read_sealed<GenerationMark>(disk_, fmt::format("{}/{}", path, generation_file_name));
    generations_[path] =
        std::clamp(Generation{mark ? mark->generation : 0}, Generation{0}, last_generation);
  }
}

Generation GenerationFence::newest() const {
  Generation newest{};
  for (const auto& [path, generation] : generations_) newest = std::max(newest, generation);
  return newest;
}

Result<> GenerationFence::admit(const Image& image, NodeId self) {
  const Generation current = generation_of(image);
  for (auto& [path, generation] : generations_) {
    if (generation >= current) continue;
    TRY(set_aside_unassigned(path, image, self));
    generation = current;
    // A full disk must not stop the broker. The next start does this again.
    if (const Result<> saved =
            write_sealed(disk_, path, generation_file_name, GenerationMark{raw(current)});
        !saved) {
      logger_.warn("cannot record the cluster's generation: {}", saved.error().message);
    }
  }
  logs_at_start_.clear();
  return {};
}

Result<> GenerationFence::set_aside_unassigned(const std::string& path, const Image& image,
                                               NodeId self) {
  for (const LogLocation& log : logs_at_start_) {
    const PartitionRecord* record = image.find_partition(log.id);
    if (log.root != path || (record != nullptr && contains(record->replicas, self))) continue;
    const std::string kept = TRY(set_aside_log(disk_, log));
    logger_.warn("the new quorum's metadata has no place for {}, so it is kept as {}",
                 log.directory(), kept);
  }
  // Or a power cut could keep the new mark and undo a renaming, even an earlier process's.
  return logs_at_start_.empty() ? Result<>{} : disk_.sync_directory(path);
}

}  // namespace paceline
