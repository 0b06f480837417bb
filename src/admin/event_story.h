#pragma once

#include <string>

#include "metadata/history.h"

namespace paceline {

enum class Severity : std::uint8_t { info, warning, critical };

std::string_view name_of(Severity severity);
std::string_view name_of(ChangeCause cause);

// An event of the history in plain words.
struct EventStory {
  Severity severity = Severity::info;
  std::string what;  // Such as "broker 3 left the ISR".
  std::string why;   // Such as "no fetch for 30.2 s, 18,400 records behind".
};

EventStory story_of(const HistoryEvent& event);

}  // namespace paceline
