#pragma once

#include <span>
#include <string_view>

namespace paceline {

struct ConsoleFile {
  const char* path;
  std::string_view content_type;
  std::string_view content;
};

// cmake/console.cmake builds the console and writes this function.
std::span<const ConsoleFile> console_files();

}  // namespace paceline
