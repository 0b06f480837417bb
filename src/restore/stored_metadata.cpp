#include "restore/stored_metadata.h"

#include "base/ranges.h"
#include "controller/messages.h"
#include "metadata/checked_apply.h"
#include "quorum/quorum_file.h"
#include "restore/carried_files.h"
#include "storage/batch_cursor.h"
#include "storage/sealed_file.h"

namespace paceline {
namespace {

QuorumFile quorum_file_of(const Workbench& bench) {
  return {bench.disk, bench.settings.metadata_directory};
}

std::string old_log_suffix(int number) { return fmt::format(".old.{}", number); }

Result<Image> replay_metadata(const QuorumLog& log) {
  Image image;
  if (log.snapshot) {
    const auto update = TRY(decode<MetadataUpdate>(log.snapshot->data));
    image = TRY(decode_image(update.delta, update.index));
  }
  for (std::int64_t index = log.snapshot_index() + 1; index <= log.last_index(); ++index) {
    if (!log.has(index)) return failure("entry {} is missing", index);
    if (log.at(index).kind != EntryKind::command) continue;
    const auto delta = TRY(decode<MetadataDelta>(log.at(index).data));
    image = TRY(checked_apply(image, delta, MetadataIndex{index}));
  }
  return image;
}

}  // namespace

std::vector<NodeId> StoredMetadata::voters() const {
  std::vector<NodeId> ids;
  ids.reserve(voter.founders.size());
  for (const Founder& founder : voter.founders) ids.push_back(founder.node);
  return ids;
}

Result<StoredMetadata> read_stored_metadata(const Workbench& bench) {
  if (!bench.settings.is_controller)
    return failure("node {} is not a controller", bench.settings.id);
  QuorumFile file = quorum_file_of(bench);
  auto log = file.read();
  // A write that overlaps the read can look like damage.
  if (!log && is_damage(log.error())) log = file.read();
  if (!log && is_missing(log.error())) return StoredMetadata{};
  if (!log) return std::unexpected(log.error());
  auto image = replay_metadata(*log);
  if (!image) return failure("cannot use {}: {}", file.path(), image.error().message);
  if (image->cluster().format_level > supported_format_level)
    return failure("a newer release of Paceline wrote {}", file.path());
  return StoredMetadata{log->voter, std::move(*image)};
}

std::optional<Image> read_old_metadata(const Workbench& bench) {
  std::optional<Image> last;
  for (int number = 1;; ++number) {
    const auto log = quorum_file_of(bench).read(old_log_suffix(number));
    if (!log && !is_damage(log.error())) return last;
    if (!log || log->voter.founders.empty()) continue;
    if (auto image = replay_metadata(*log)) last = std::move(*image);
  }
}

Result<std::optional<std::string>> name_for_old_log(const Workbench& bench) {
  const std::string path = quorum_file_of(bench).path();
  for (int number = 0;; ++number) {
    std::string name = number == 0 ? path : path + old_log_suffix(number);
    const auto file = bench.disk.open(name, OpenMode::existing);
    if (file) continue;
    if (!is_missing(file.error())) return std::unexpected(file.error());
    return number == 0 ? std::nullopt : std::optional{std::move(name)};
  }
}

Result<> plant_seed(const Workbench& bench, const Image& image, std::int64_t old_term,
                    const std::optional<std::string>& keep_old_as) {
  QuorumFile file = quorum_file_of(bench);
  if (keep_old_as) {
    const std::string& directory = bench.settings.metadata_directory;
    TRY(replace_file(bench.disk, directory, keep_old_as->substr(directory.size() + 1),
                     TRY(read_whole_file(bench.disk, file.path())).view()));
  }
  const std::int64_t index = raw(image.index());
  // Above the term of an empty founder's first entry.
  const std::int64_t term = std::max<std::int64_t>(old_term, 1) + 1;
  const MetadataUpdate whole{image.index(), true, encode(image.snapshot())};
  return file.replace({.voter = {.disk = Uuid::generate(bench.random),
                                 .term = term,
                                 .origin = QuorumOrigin{Uuid::generate(bench.random), index}},
                       .snapshot = QuorumSnapshot{index, term, encode(whole)},
                       .first_index = index + 1});
}

Result<> clear_log(const Workbench& bench, const std::string& keep_old_as) {
  TRY(bench.disk.rename(quorum_file_of(bench).path(), keep_old_as));
  return bench.disk.sync_directory(bench.settings.metadata_directory);
}

}  // namespace paceline
