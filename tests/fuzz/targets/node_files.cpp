// The files at the top of a data directory. Each piece's tag says which one it is.

#include "metadata/image.h"
#include "sim/world/sim_disk.h"
#include "storage/data_directories.h"
#include "tests/fuzz/targets/input.h"

namespace paceline::fuzz {
namespace {

constexpr const char* node_file_paths[] = {"/data/identity", "/data/clean-stop",
                                           "/data/high-watermarks.0", "/data/high-watermarks.1"};
constexpr PartitionId known_partition{Uuid{1, 2}, 0};

void run_node_files(std::string_view input) {
  sim::SimDisk disk;
  for (const Bytes& piece : pieces_of(input))
    disk.write_file(node_file_paths[piece.data()[0] % 4], sealed_file_in(piece));

  for (const auto& [partition, mark] : load_high_watermarks(disk, {"/data"}))
    INVARIANT(mark >= Offset{0}, "a high watermark of {}", mark);

  Random random{1};
  const auto open = [&] { return DataDirectories::open(disk, {"/data"}, NodeId{1}, random); };
  std::vector<Uuid> ids;
  {
    auto directories = open();
    if (!directories) return;
    const auto identity = read_sealed<DirectoryIdentity>(disk, node_file_paths[0]).value();
    INVARIANT(identity.node == NodeId{1} && identity.format_level <= supported_format_level,
              "a directory that is not ours was opened");
    INVARIANT(
        directories->join("ours").has_value() == (identity.cluster_id.value_or("ours") == "ours"),
        "a directory changed its cluster");
    if (directories->clean_stop_epoch({{known_partition, Offset{5}}})) {
      const auto stop = read_sealed<CleanStop>(disk, node_file_paths[1]).value();
      for (const auto& [partition, end] : stop.log_ends) {
        INVARIANT(end == Offset{partition == known_partition ? 5 : 0},
                  "a stop counts as clean, though a log has changed");
      }
    }
    ids = directories->ids();
  }
  const auto again = open();
  INVARIANT(again && again->ids() == ids, "a directory changed when it was opened again");
}

Seeds node_files_seeds() {
  const std::vector<PartitionOffset> offsets{{known_partition, Offset{5}}};
  const Bytes contents[] = {
      encode(DirectoryIdentity{supported_format_level, NodeId{1}, Uuid{3, 4}, "ours"}),
      encode(CleanStop{BrokerEpoch{9}, offsets}), encode(HighWatermarks{offsets}),
      encode(HighWatermarks{offsets})};
  Seeds seeds(2);
  for (int tag = 0; tag < std::ssize(contents); ++tag) {
    seeds[0] += piece(tag, text_of(seal(contents[tag].view())));
    seeds[1] += piece(tag | reseal_bit, text_of(contents[tag]));
  }
  return seeds;
}

}  // namespace

const Target node_files_target{"node_files", run_node_files, node_files_seeds};

}  // namespace paceline::fuzz
