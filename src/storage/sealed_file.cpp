#include "storage/sealed_file.h"

#include <array>

#include "base/crc32c.h"

namespace paceline {
namespace {

constexpr std::uint16_t current_version = 1;

namespace at {
constexpr std::size_t crc = 4;
constexpr std::size_t version = 8;
constexpr std::size_t length = 10;
constexpr std::size_t content = 14;
}  // namespace at

}  // namespace

Bytes seal(ByteView content) {
  const Bytes sealed = Bytes::uninitialised(at::content + content.size());
  const MutableByteView out = sealed.writable();
  std::ranges::copy(as_bytes(seal_magic), out.begin());
  store_big_endian(&out[at::version], current_version);
  store_big_endian(&out[at::length], static_cast<std::uint32_t>(content.size()));
  std::ranges::copy(content, out.subspan(at::content).begin());
  store_big_endian(&out[at::crc], crc32c(out.subspan(at::version)));
  return sealed;
}

Result<Unsealed> unseal(const Bytes& bytes) {
  const ByteView in = bytes.view();
  if (in.size() < at::content || !as_text(in).starts_with(seal_magic))
    return failure("its header is damaged");
  const std::size_t size = at::content + load_big_endian<std::uint32_t>(&in[at::length]);
  if (size > in.size() ||
      crc32c(in.first(size).subspan(at::version)) != load_big_endian<std::uint32_t>(&in[at::crc])) {
    return failure("it does not match its checksum");
  }
  if (load_big_endian<std::uint16_t>(&in[at::version]) > current_version) {
    return std::unexpected(Error{"a newer release of Paceline wrote it", std::errc::not_supported});
  }
  return Unsealed{bytes.slice(at::content, size - at::content), size};
}

bool has_newer_seal(Disk& disk, const std::string& path) {
  const auto file = disk.open(path, OpenMode::existing);
  std::array<std::uint8_t, at::content> header{};
  if (!file || !(*file)->read(0, header) || !as_text(header).starts_with(seal_magic) ||
      load_big_endian<std::uint16_t>(&header[at::version]) <= current_version)
    return false;
  // Only the checksum tells a newer version from a flipped bit.
  const auto record = unseal(read_whole_file(disk, path).value_or(Bytes{}));
  return !record && record.error().code == std::errc::not_supported;
}

Result<Bytes> read_whole_file(Disk& disk, const std::string& path) {
  const auto file = TRY(disk.open(path, OpenMode::existing));
  Bytes content = Bytes::uninitialised(TRY(file->size()));
  TRY(file->read(0, content.writable()));
  return content;
}

Result<> write_whole_file(Disk& disk, const std::string& path, ByteView content) {
  const auto file = TRY(disk.open(path, OpenMode::emptied));
  TRY(file->write(0, {&content, 1}));
  return file->sync();
}

Result<> replace_file(Disk& disk, const std::string& directory, std::string_view name,
                      ByteView content) {
  const std::string path = fmt::format("{}/{}", directory, name);
  TRY(write_whole_file(disk, path + ".tmp", content));
  TRY(disk.rename(path + ".tmp", path));
  return disk.sync_directory(directory);
}

}  // namespace paceline
