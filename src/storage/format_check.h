#pragma once

#include "io/disk.h"
#include "storage/files.h"

namespace paceline {

inline constexpr std::string_view identity_name = "identity";

Result<> check_format_level(const std::string& directory, const DirectoryIdentity& identity);

// Fails if a newer release wrote any sealed file in a data directory. It only reads, and comes
// before all else: recovery would have cut and removed files by the time that it met that one.
// What cannot be read is left for recovery to judge.
Result<> check_nothing_is_newer(Disk& disk, const std::string& directory);

}  // namespace paceline
