#include "restore/carried_files.h"

#include "base/text.h"
#include "metadata/checked_apply.h"
#include "storage/sealed_file.h"

namespace paceline {
namespace {

constexpr std::string_view carried_kind = "paceline controllers";

Result<> save_carried(Disk& disk, const std::string& path, CarriedFile file) {
  file.kind = carried_kind;
  const std::size_t slash = path.rfind('/');
  if (slash == std::string::npos) return write_sealed(disk, ".", path, file);
  return write_sealed(disk, path.substr(0, std::max<std::size_t>(slash, 1)), path.substr(slash + 1),
                      file);
}

Result<CarriedFile> load_carried(Disk& disk, const std::string& path, std::string_view wanted) {
  const auto record = unseal(TRY(read_whole_file(disk, path)));
  if (!record) return failure("{} is not a usable {}: {}", path, wanted, record.error().message);
  auto file = decode<CarriedFile>(record->content);
  if (!file || file->kind != carried_kind) return failure("{} is not a {}", path, wanted);
  return file;
}

template <typename T>
Result<> check_replaceable(const Result<T>& old) {
  if (old || is_missing(old.error())) return {};
  return failure("{}; it is left as it is", old.error().message);
}

}  // namespace

Result<Image> decode_image(const Bytes& snapshot, MetadataIndex index) {
  return checked_apply({}, TRY(decode<MetadataDelta>(snapshot)), index);
}

Result<> save_backup(Disk& disk, const std::string& path, const Backup& backup) {
  const auto old = load_backup(disk, path);
  TRY(check_replaceable(old));
  // Controllers that have lost their disks form a new cluster, and a timer goes on backing it up.
  if (old && old->image.cluster().id != backup.image.cluster().id) {
    return failure("{} is a backup of another cluster, {}; it is left as it is", path,
                   printable(old->image.cluster().id));
  }
  return save_carried(disk, path,
                      {.backup = BackupFile{backup.taken_at, backup.image.index(),
                                            encode(backup.image.snapshot())}});
}

Result<Backup> load_backup(Disk& disk, const std::string& path) {
  const CarriedFile file = TRY(load_carried(disk, path, "backup"));
  if (!file.backup) return failure("{} is a survey, not a backup", path);
  auto image = decode_image(file.backup->snapshot, file.backup->index);
  if (!image) return failure("{} is not a usable backup: {}", path, image.error().message);
  return Backup{std::move(*image), file.backup->taken_at};
}

Result<> save_survey(Disk& disk, const std::string& path, const BrokerSurvey& survey) {
  const auto old = load_survey(disk, path);
  TRY(check_replaceable(old));
  if (old && old->broker != survey.broker)
    return failure("{} is the survey of broker {}; it is left as it is", path, old->broker);
  return save_carried(disk, path, {.survey = survey});
}

Result<BrokerSurvey> load_survey(Disk& disk, const std::string& path) {
  CarriedFile file = TRY(load_carried(disk, path, "survey"));
  if (!file.survey) return failure("{} is a backup, not a survey", path);
  return std::move(*file.survey);
}

}  // namespace paceline
