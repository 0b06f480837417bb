#include "storage/format_check.h"

#include "metadata/image.h"
#include "storage/file_names.h"
#include "storage/sealed_file.h"

namespace paceline {
namespace {

std::vector<DirectoryEntry> readable_entries(Disk& disk, const std::string& directory) {
  return disk.list(directory).value_or(std::vector<DirectoryEntry>{});
}

Result<> check_seal_version(Disk& disk, const std::string& path) {
  if (!has_newer_seal(disk, path)) return {};
  return failure("cannot use {}: a newer release of Paceline wrote it", path);
}

}  // namespace

Result<> check_format_level(const std::string& directory, const DirectoryIdentity& identity) {
  if (identity.format_level <= supported_format_level) return {};
  return failure("the data directory {} has format {}, and this release reads up to {}", directory,
                 identity.format_level, supported_format_level);
}

Result<> check_nothing_is_newer(Disk& disk, const std::string& directory) {
  if (const auto identity =
          read_sealed<DirectoryIdentity>(disk, fmt::format("{}/{}", directory, identity_name)))
    TRY(check_format_level(directory, *identity));
  for (const DirectoryEntry& entry : readable_entries(disk, directory)) {
    const std::string path = directory + "/" + entry.name;
    if (!entry.is_directory) {
      TRY(check_seal_version(disk, path));
      continue;
    }
    for (const DirectoryEntry& file : readable_entries(disk, path)) {
      if (file.name.ends_with(checkpoint_suffix) || file.name == "flushed")
        TRY(check_seal_version(disk, path + "/" + file.name));
    }
  }
  return {};
}

}  // namespace paceline
