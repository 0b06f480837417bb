#pragma once

#include "metadata/image.h"
#include "quorum/quorum_log.h"
#include "restore/workbench.h"

// A controller's `quorum` file, seen from outside its node.

namespace paceline {

struct StoredMetadata {
  VoterState voter;
  Image image;  // With every entry applied. Among several voters, the last may be uncommitted.

  bool is_empty() const { return image.cluster().id.empty(); }
  bool awaits_formation() const { return voter.origin && voter.founders.empty(); }
  std::vector<NodeId> voters() const;
};

// It changes nothing, and the node may be running. With no file, the result is empty.
Result<StoredMetadata> read_stored_metadata(const Workbench& bench);

// Of the log that was set aside last, if there is one that can be used.
std::optional<Image> read_old_metadata(const Workbench& bench);

// The path for a copy of the file as it is now, if there is one.
Result<std::optional<std::string>> name_for_old_log(const Workbench& bench);

// For these two the directory must be locked. After a crash, the file is either the old or the new.

// Makes `image` the start of a new quorum, which forms once the other voters are there and empty.
Result<> plant_seed(const Workbench& bench, const Image& image, std::int64_t old_term,
                    const std::optional<std::string>& keep_old_as);
Result<> clear_log(const Workbench& bench, const std::string& keep_old_as);

}  // namespace paceline
