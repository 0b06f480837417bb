#pragma once

#include "admin/json.h"
#include "platform/terminal.h"

namespace paceline {

inline void print_json(const Json& value) { write_output(json_text(value) + "\n"); }

}  // namespace paceline
