#include "storage/flush_job.h"

#include "storage/sealed_file.h"

namespace paceline {
namespace {

// What is missing was deleted after the job was made, and no longer matters.
Result<> unless_missing(const Result<>& result) {
  return !result && is_missing(result.error()) ? Result<>{} : result;
}

Result<> sync_file(Disk& disk, const FlushJob::Target& target) {
  return (target.file ? target.file : TRY(disk.open(target.path, OpenMode::existing)))->sync();
}

Result<> sync_all(Disk& disk, const FlushJob& job) {
  for (const FlushJob::Target& target : job.files) TRY(unless_missing(sync_file(disk, target)));
  for (const std::string& directory : job.directories)
    TRY(unless_missing(disk.sync_directory(directory)));
  return {};
}

}  // namespace

void FlushJob::run(Disk& disk) {
  Result<> result = sync_all(disk, *this);
  files.clear();
  if (!result) {
    outcome = is_out_of_descriptors(result.error()) ? Outcome::not_started : Outcome::sync_failed;
  } else {
    if (checkpoint)
      result = write_whole_file(disk, checkpoint->temporary_path, checkpoint->content.view());
    outcome = result ? Outcome::done : Outcome::no_checkpoint;
  }
  if (!result) error = result.error();
}

}  // namespace paceline
