#pragma once

#include "io/disk.h"
#include "metadata/image.h"
#include "restore/restore_files.h"

// Backups and surveys on disk. Saving replaces a file in one step, but only one of the same kind
// and cluster.

namespace paceline {

struct Backup {
  Image image;
  Timestamp taken_at{};
};

Result<Image> decode_image(const Bytes& snapshot, MetadataIndex index);

Result<> save_backup(Disk& disk, const std::string& path, const Backup& backup);
Result<Backup> load_backup(Disk& disk, const std::string& path);

Result<> save_survey(Disk& disk, const std::string& path, const BrokerSurvey& survey);
Result<BrokerSurvey> load_survey(Disk& disk, const std::string& path);

}  // namespace paceline
