#include "platform/terminal.h"

#include <poll.h>

#include <cstdio>

#include "base/bytes.h"
#include "base/text.h"
#include "platform/descriptor.h"

namespace paceline {
namespace {

int first_output_error = 0;

}  // namespace

Result<std::string> read_input() {
  std::string chunk(64 * kib, '\0');
  for (;;) {
    const ssize_t count = ::read(STDIN_FILENO, chunk.data(), chunk.size());
    if (count >= 0) {
      chunk.resize(static_cast<std::size_t>(count));
      return chunk;
    }
    if (errno != EAGAIN && errno != EINTR) return errno_failure("read", "standard input");
    pollfd input{.fd = STDIN_FILENO,
                 .events = POLLIN};  // Our parent may have left it non-blocking.
    ::poll(&input, 1, -1);
  }
}

void write_output(std::string_view text) {
  if (text.empty() || first_output_error != 0) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) first_output_error = errno;
}

Result<> flush_output() {
  if (first_output_error == 0 && std::fflush(stdout) != 0) first_output_error = errno;
  if (first_output_error == 0) return {};
  return system_failure(static_cast<std::errc>(first_output_error),
                        "cannot write to standard output");
}

bool is_watched() { return ::isatty(STDERR_FILENO) == 1; }

void write_progress(std::string_view line) {
  std::string text = printable(line);
  if (is_watched()) {
    // With wrapping off, or only the last row of a long line would be replaced.
    text = fmt::format("\r\x1b[?7l{}\x1b[K\x1b[?7h", text);
  } else if (!text.empty()) {
    text += '\n';
  }
  std::fputs(text.c_str(), stderr);
}

void write_complaint(std::string_view message) {
  std::fputs(fmt::format("paceline: {}\n", printable(message)).c_str(), stderr);
}

}  // namespace paceline
