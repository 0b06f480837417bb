#pragma once

#include "io/disk.h"
#include "protocol/reader.h"
#include "protocol/writer.h"

// Everything on disk but segments and their indexes is a sealed record: the letters "PACE", a
// CRC32C of the rest, a 16-bit version, a 32-bit length and the content.

namespace paceline {

inline constexpr std::string_view seal_magic = "PACE";

Bytes seal(ByteView content);

struct Unsealed {
  Bytes content;
  std::size_t sealed_size;
};

// The record at the start of `bytes`. One of a newer version fails with std::errc::not_supported.
Result<Unsealed> unseal(const Bytes& bytes);

// Whether the file begins with a sound record of a newer version. Of most it reads only the header.
bool has_newer_seal(Disk& disk, const std::string& path);

Result<Bytes> read_whole_file(Disk& disk, const std::string& path);

// Writes and syncs a file, but not its name.
Result<> write_whole_file(Disk& disk, const std::string& path, ByteView content);

// After a power cut the file is either as it was or as it is now.
Result<> replace_file(Disk& disk, const std::string& directory, std::string_view name,
                      ByteView content);

template <typename Content>
Result<Content> read_sealed(Disk& disk, const std::string& path) {
  const auto record = unseal(TRY(read_whole_file(disk, path)));
  auto content = record ? decode<Content>(record->content) : std::unexpected(record.error());
  if (!content)
    content.error().message = fmt::format("cannot use {}: {}", path, content.error().message);
  return content;
}

template <typename Content>
Result<> write_sealed(Disk& disk, const std::string& directory, std::string_view name,
                      const Content& content) {
  return replace_file(disk, directory, name, seal(encode(content).view()).view());
}

}  // namespace paceline
