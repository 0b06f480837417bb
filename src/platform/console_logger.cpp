#include "platform/console_logger.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text.h"

namespace paceline {
namespace {

class ConsoleLogger final : public Logger {
 public:
  explicit ConsoleLogger(const std::string& name)
      : logger_(name, std::make_shared<spdlog::sinks::stderr_sink_mt>()) {
    logger_.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %-7l [%n] %v", spdlog::pattern_time_type::utc);
  }

  void write(LogLevel level, std::string_view message) override {
    auto mapped = spdlog::level::info;
    if (level == LogLevel::warning) mapped = spdlog::level::warn;
    if (level == LogLevel::error) mapped = spdlog::level::err;
    logger_.log(mapped, spdlog::string_view_t{printable(message)});
  }

 private:
  spdlog::logger logger_;
};

}  // namespace

std::unique_ptr<Logger> make_console_logger(const std::string& name) {
  return std::make_unique<ConsoleLogger>(name);
}

}  // namespace paceline
