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

std::optional<Boundary> read_entry(const File& file, std::uint32_t entry) {
  std::array<std::uint8_t, entry_size> bytes{};
  if (!file.read(position_of(entry), bytes)) return std::nullopt;
  const Boundary boundary{Offset{load_big_endian<std::int64_t>(bytes.data())},
                          load_big_endian<std::uint32_t>(&bytes[16]),
                          Timestamp{load_big_endian<std::int64_t>(&bytes[8])}};
  if (encode_entry(boundary) != bytes) return std::nullopt;
  return boundary;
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

IndexHit search_index(Disk& disk, const std::string& path, std::uint32_t count,
                      const std::function<bool(const Boundary&)>& is_before) {
  IndexHit hit;
  if (count == 0) return hit;
  const auto file = disk.open(path, OpenMode::existing);
  std::array<std::uint8_t, header.size()> start{};
  if (!file || !(*file)->read(0, start) || as_text(start) != header) return hit;
  for (std::uint32_t end = count; hit.entries_up_to_it < end;) {
    const std::uint32_t middle = hit.entries_up_to_it + ((end - hit.entries_up_to_it) / 2);
    if (const auto entry = read_entry(**file, middle); entry && is_before(*entry)) {
      hit = {entry, middle + 1};
    } else {
      end = middle;
    }
  }
  return hit;
}

}  // namespace paceline
