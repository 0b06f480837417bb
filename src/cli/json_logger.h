#pragma once

#include <cstdio>

#include "admin/json.h"
#include "base/logger.h"
#include "base/time.h"
#include "base/types.h"

namespace paceline {

// Writes one JSON object for each message on standard error.
class JsonLogger final : public Logger {
 public:
  explicit JsonLogger(NodeId node) : node_(node) {}

  void write(LogLevel level, std::string_view message) override {
    constexpr std::array names{"info", "warning", "error"};
    const auto now = std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
    const Json line{{"time", to_millis(now.time_since_epoch())},
                    {"level", names.at(raw(level))},
                    {"node", node_},
                    {"message", message}};
    std::fputs((json_text(line) + "\n").c_str(), stderr);
  }

 private:
  NodeId node_;
};

}  // namespace paceline
