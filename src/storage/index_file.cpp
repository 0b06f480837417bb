#include "storage/index_file.h"

#include <array>

#include "base/crc32c.h"
#include "protocol/writer.h"

namespace paceline {
namespace {

constexpr std::string_view header{"PACEIDX\1", 8};  // The last byte is the version.
constexpr std::size_t checked_size = 20;
constexpr std::size_t entry_size = checked_size + 4;

std::uint64_t position_of(std::uint32_t entry) {
  return header.size() + (std::uint64_t{entry} * entry_size);
}

std::array<std::uint8_t, entry_size> encode_entry(const Boundary& boundary) {
  std::array<std::uint8_t, entry_size> bytes{};
  store_big_endian(bytes.data(), raw(boundary.offset));
  store_big_endian(&bytes[8], raw(boundary.max_timestamp_before));
  store_big_endian(&bytes[16], boundary.position);
  store_big_endian(&bytes[checked_size], crc32c(ByteView{bytes}.first(checked_size)));
  return bytes;
}

std::optional<Boundary> decode_entry(ByteView bytes) {
  const Boundary boundary{Offset{load_big_endian<std::int64_t>(bytes.data())},
                          load_big_endian<std::uint32_t>(&bytes[16]),
                          Timestamp{load_big_endian<std::int64_t>(&bytes[8])}};
  if (!std::ranges::equal(encode_entry(boundary), bytes)) return std::nullopt;
  return boundary;
}

std::optional<Boundary> read_entry(const File& file, std::uint32_t entry) {
  std::array<std::uint8_t, entry_size> bytes{};
  if (!file.read(position_of(entry), bytes)) return std::nullopt;
  return decode_entry(bytes);
}

std::shared_ptr<File> open_index(Disk& disk, const std::string& path) {
  const auto file = disk.open(path, OpenMode::existing);
  std::array<std::uint8_t, header.size()> start{};
  return file && (*file)->read(0, start) && as_text(start) == header ? *file : nullptr;
}

}  // namespace

Result<> write_index(Disk& disk, const std::string& path, std::uint32_t kept,
                     std::span<const Boundary> added) {
  Writer out;
  if (kept == 0) out.copy(as_bytes(header));
  for (const Boundary& boundary : added) out.copy(encode_entry(boundary));
  const Bytes bytes = std::move(out).finish().flatten();
  const ByteView view = bytes.view();
  const auto file = TRY(disk.open(path, OpenMode::or_create));
  return file->write(kept == 0 ? 0 : position_of(kept), {&view, 1});
}

bool index_is_sound(Disk& disk, const std::string& path, std::uint32_t count) {
  if (count == 0) return true;
  const auto file = open_index(disk, path);
  constexpr std::uint32_t entries_per_read = 4096;
  for (std::uint64_t first = 0; first < count; first += entries_per_read) {
    const Bytes bytes =
        Bytes::uninitialised(std::min<std::uint64_t>(entries_per_read, count - first) * entry_size);
    if (!file || !file->read(position_of(static_cast<std::uint32_t>(first)), bytes.writable()))
      return false;
    for (std::size_t at = 0; at < bytes.size(); at += entry_size) {
      if (!decode_entry(bytes.view().subspan(at, entry_size))) return false;
    }
  }
  return true;
}

IndexHit search_index(Disk& disk, const std::string& path, std::uint32_t count,
                      const std::function<bool(const Boundary&)>& is_before) {
  IndexHit hit;
  if (count == 0) return hit;
  const auto file = open_index(disk, path);
  if (!file) return {.met_damage = true};
  for (std::uint32_t end = count; hit.entries_up_to_it < end;) {
    const std::uint32_t middle = hit.entries_up_to_it + ((end - hit.entries_up_to_it) / 2);
    const auto entry = read_entry(*file, middle);
    if (entry && is_before(*entry)) {
      hit = {entry, middle + 1, hit.met_damage};
    } else {
      hit.met_damage |= !entry;
      end = middle;
    }
  }
  return hit;
}

}  // namespace paceline
