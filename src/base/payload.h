#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>
#include <variant>

#include "base/bytes.h"
#include "base/result.h"

namespace paceline {

// What a transport needs from a file in order to send part of it.
class ReadableFile {
 public:
  virtual ~ReadableFile() = default;

  // Fills `target`, and fails if the file ends first. Safe from any thread.
  virtual Result<> read(std::uint64_t position, MutableByteView target) const = 0;
};

struct FileRange {
  std::shared_ptr<const ReadableFile> file;
  std::uint64_t position = 0;
  std::size_t length = 0;

  std::size_t size() const { return length; }
  friend bool operator==(const FileRange&, const FileRange&) = default;
};

// Bytes on their way out, as a sequence of buffers and file ranges.
class Payload {
 public:
  using Part = std::variant<Bytes, FileRange>;
  using Parts = absl::InlinedVector<Part, 1>;

  Payload() = default;
  explicit Payload(Part part) { append(std::move(part)); }

  void append(Part part);

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const Parts& parts() const { return parts_; }
  Parts take_parts() && { return std::move(parts_); }

  // As one buffer, which costs nothing for a decoded payload. It must hold no file range.
  Bytes flatten() const;

  friend bool operator==(const Payload&, const Payload&) = default;

 private:
  Parts parts_;
  std::size_t size_ = 0;
};

inline std::size_t size_of(const Payload::Part& part) {
  return std::visit([](const auto& content) { return content.size(); }, part);
}

}  // namespace paceline
