#include "sim/check/stored_voter.h"

#include "quorum/quorum_log.h"
#include "storage/sealed_file.h"

namespace paceline::sim {

StoredVoter StoredVoter::read(std::string_view file) {
  const Bytes bytes = Bytes::copy_of(as_bytes(file));
  StoredVoter voter;
  std::size_t position = 0;
  while (const auto sealed = unseal(bytes.from(position))) {
    // An empty one only marks the end.
    if (const auto record = decode<QuorumLogRecord>(sealed->content)) {
      voter.knows_cluster = !record->voter.founders.empty();
      voter.may_vote = record->voter.may_vote;
    }
    voter.record_ends.push_back(position += sealed->sealed_size);
  }
  voter.is_damaged = position == 0;
  while ((position = file.find(seal_magic, position + 1)) != std::string_view::npos) {
    voter.is_damaged |= unseal(bytes.from(position)).has_value();
  }
  return voter;
}

}  // namespace paceline::sim
