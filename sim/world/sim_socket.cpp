#include "sim/world/sim_socket.h"

#include "io/disk.h"

namespace paceline::sim {

// As sendfile does, it sends what the file holds now, which need not be what it held when the
// range was chosen.
Result<std::size_t> SimSocket::send_file(const FileRange& range) {
  // One byte more than fits, so that a full socket is seen to be full.
  std::size_t length = std::min(range.length, connection_->room(side_) + 1);
  if (const auto* file = dynamic_cast<const File*>(range.file.get())) {
    const std::uint64_t size = TRY(file->size());
    if (size <= range.position) return failure("the log was truncated while it was being sent");
    length = std::min(length, size - range.position);
  }
  const Bytes bytes = Bytes::uninitialised(length);
  TRY(range.file->read(range.position, bytes.writable()));
  const ByteView view = bytes.view();
  return connection_->write(side_, {&view, 1});
}

}  // namespace paceline::sim
