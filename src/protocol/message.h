#pragma once

// What generated headers need.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/payload.h"
#include "base/time.h"
#include "base/types.h"
#include "base/uuid.h"
#include "protocol/error_code.h"

namespace paceline {

class Reader;
class Writer;

// How a message is laid out. The default is that of Paceline's own messages and files.
struct Encoding {
  std::int16_t version = 0;
  bool flexible = true;
};

struct ApiInfo {
  std::string_view name;
  std::int16_t key;
  std::int16_t min_version;
  std::int16_t max_version;
  std::int16_t first_flexible_version;

  constexpr Encoding at(std::int16_t version) const {
    return {version, version >= first_flexible_version};
  }
  constexpr Encoding newest() const { return at(max_version); }
};

}  // namespace paceline
