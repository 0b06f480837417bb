#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/types.h"
#include "base/uuid.h"

// The names of what is in a partition's directory. docs/storage.md describes the contents.

namespace paceline {

inline constexpr std::string_view segment_suffix = ".log";
inline constexpr std::string_view index_suffix = ".idx";
inline constexpr std::string_view checkpoint_suffix = ".checkpoint";
inline constexpr std::string_view damage_marker_suffix = ".damaged";
inline constexpr std::string_view start_marker_suffix = ".start";
inline constexpr std::string_view topic_marker_suffix = ".topic";
inline constexpr std::string_view temporary_suffix = ".tmp";
inline constexpr std::string_view deleted_suffix = ".deleted";

struct LogLocation {
  std::string root;  // One of log.dirs.
  std::string topic;
  PartitionId id;

  std::string directory() const;
  std::string file(Offset offset, std::string_view suffix) const;

  // An empty file. With the topic's id in its name, there is no content that a power cut could
  // tear.
  std::string topic_marker() const;

  std::string flush_mark() const { return directory() + "/flushed"; }
};

std::optional<Offset> offset_in_name(std::string_view name, std::string_view suffix);

}  // namespace paceline
