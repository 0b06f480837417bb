#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

// Standard input, output and error.

namespace paceline {

// Blocks until there is some input. Empty at its end.
Result<std::string> read_input();

// Buffered. A failure is reported by the next flush.
void write_output(std::string_view text);
Result<> flush_output();

// Writes "paceline: <message>" on standard error, as one line whatever the message holds.
void write_complaint(std::string_view message);

// A line on standard error that the next one replaces, if a person is watching; an empty one
// clears it. Otherwise each is a line of its own.
void write_progress(std::string_view line);
bool is_watched();

}  // namespace paceline
