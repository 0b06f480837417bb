// A controller's `quorum` file. Each piece is one record.

#include "quorum/quorum_file.h"

#include "sim/world/sim_disk.h"
#include "tests/fuzz/targets/input.h"

namespace paceline::fuzz {
namespace {

void run_quorum_file(std::string_view input) {
  std::string content;
  for (const Bytes& piece : pieces_of(input)) content += sealed_file_in(piece);
  sim::SimDisk disk;
  disk.write_file("/meta/quorum", content);
  Random random{1};
  QuorumFile file(disk, "/meta");
  auto log = file.open(random);
  if (!log) {
    INVARIANT(disk.read_file("/meta/quorum") == content, "a file that was refused has changed");
    return;
  }
  INVARIANT(log->first_index == log->snapshot_index() + 1 && log->first_index > 0,
            "the entries do not follow the snapshot");

  const QuorumEntry added{1, EntryKind::command, bytes_of("added")};
  file.write({.voter = log->voter, .first_index = log->last_index() + 1, .entries = {added}})
      .value();
  log->entries.push_back(added);
  disk.cut_power(sim::Loss::everything);
  const auto again = QuorumFile(disk, "/meta").open(random);
  INVARIANT(again && again->voter == log->voter && again->snapshot == log->snapshot &&
                again->entries == log->entries,
            "the log changed when it was opened again");
}

Seeds quorum_file_seeds() {
  const VoterState voter{.founders = {{NodeId{1}}}, .may_vote = true, .term = 2};
  const QuorumEntry entry{2, EntryKind::command, bytes_of("command")};
  const QuorumLogRecord records[] = {{voter, {}, 1, {entry, entry}},
                                     {voter, {}, 2, {entry}},
                                     {voter, QuorumSnapshot{7, 2, bytes_of("image")}, 8, {entry}}};
  Seeds seeds(2);
  for (const QuorumLogRecord& record : records) {
    seeds[0] += piece(0, text_of(seal(encode(record).view())));
    seeds[1] += piece(reseal_bit, text_of(encode(record)));
  }
  for (const std::int64_t index : {INT64_MAX, -5L})
    seeds.push_back(
        piece(reseal_bit, text_of(encode(QuorumLogRecord{voter, QuorumSnapshot{index}, -4}))));
  return seeds;
}

}  // namespace

const Target quorum_file_target{"quorum_file", run_quorum_file, quorum_file_seeds};

}  // namespace paceline::fuzz
