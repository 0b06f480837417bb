#include "sim/check/replica_files.h"

#include "base/crc32c.h"
#include "base/text.h"

namespace paceline::sim {
namespace {

constexpr std::size_t first_checksummed_byte = 21;

struct Swap {
  Offset base{};
  Offset end{};
};

// Such as "00000000000000000017.swap-42".
std::optional<Swap> swap_named(std::string_view name) {
  constexpr std::string_view infix = ".swap-";
  const std::size_t at = name.find(infix);
  if (at == std::string_view::npos) return std::nullopt;
  return Swap{Offset{parse_integer(name.substr(0, at)).value()},
              Offset{parse_integer(name.substr(at + infix.size())).value()}};
}

}  // namespace

std::optional<Offset> offset_named(std::string_view name, std::string_view suffix) {
  if (!name.ends_with(suffix)) return std::nullopt;
  const auto number = parse_integer(name.substr(0, name.size() - suffix.size()));
  return number ? std::optional{Offset{*number}} : std::nullopt;
}

std::vector<SegmentFile> segments_in(const Inode& directory, Layer layer) {
  std::vector<SegmentFile> segments;
  Offset swapped_end{};
  for (const auto& [name, inode] : directory.entries_in(layer)) {
    if (const auto base = offset_named(name, ".log"); base >= swapped_end) {
      segments.push_back({*base, name, &inode->contents});
    } else if (const auto swap = swap_named(name)) {
      std::erase_if(segments, [&](const SegmentFile& old) { return old.base == swap->base; });
      segments.push_back({swap->base, name, &inode->contents});
      swapped_end = swap->end;
    }
  }
  return segments;
}

bool is_marked_for_expiry(const Inode& directory) {
  std::optional<Offset> first;
  for (const auto& [name, inode] : directory.entries_in(Layer::cache)) {
    if (const auto marker = offset_named(name, ".start")) return first && first < marker;
    if (!first) first = offset_named(name, ".log");
  }
  return false;
}

std::optional<PlacedBatch> sound_batch_at(std::string_view segment, std::size_t position) {
  const ByteView rest = as_bytes(segment.substr(std::min(position, segment.size())));
  const auto header = BatchHeader::parse(rest);
  if (!header || header->size > rest.size() ||
      crc32c(rest.first(header->size).subspan(first_checksummed_byte)) != header->crc) {
    return std::nullopt;
  }
  return PlacedBatch{position, *header};
}

std::vector<PlacedBatch> sound_batches_in(std::string_view segment) {
  std::vector<PlacedBatch> batches;
  for (auto batch = sound_batch_at(segment, 0); batch;
       batch = sound_batch_at(segment, batch->end())) {
    batches.push_back(*batch);
  }
  return batches;
}

Result<std::optional<BatchHeader>> ReplicaProbe::find(const Inode& directory, Layer layer,
                                                      Offset offset) {
  const Inode::Entries& entries = directory.entries_in(layer);
  const auto is_segment = [](const auto& entry) { return entry.first.ends_with(".log"); };
  const auto past = entries.upper_bound(fmt::format("{:020}.log", raw(offset)));
  const auto holder = std::find_if(std::reverse_iterator{past}, entries.rend(), is_segment);
  if (holder == entries.rend()) {
    if (std::any_of(past, entries.end(), is_segment)) return std::nullopt;
    return failure("it has no segment");
  }

  const std::string_view bytes = holder->second->contents.in(layer);
  auto batch = last_found_ ? sound_batch_at(bytes, last_found_->position) : std::nullopt;
  if (!batch || batch->header.base_offset != last_found_->header.base_offset ||
      batch->header.base_offset > offset) {
    batch = sound_batch_at(bytes, 0);
  }
  std::size_t sound_bytes = 0;
  for (; batch; batch = sound_batch_at(bytes, sound_bytes)) {
    sound_bytes = batch->end();
    if (batch->header.end_offset() <= offset) continue;
    last_found_ = batch;
    return batch->header;
  }
  return failure("the sound batches of {} end before that, at byte {} of {}", holder->first,
                 sound_bytes, bytes.size());
}

}  // namespace paceline::sim
