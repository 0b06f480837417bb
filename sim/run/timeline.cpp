#include "sim/run/timeline.h"

#include "base/crc32c.h"

namespace paceline::sim {

void Timeline::add(std::string_view source, std::string_view text) {
  if (!verdict_) return;
  const std::chrono::duration<double> elapsed = scheduler_.now() - Scheduler::origin;
  std::string line = fmt::format("{:11.6f} {:<8} {}", elapsed.count(), source, text);
  scheduler_.add_to_trace(crc32c(as_bytes(line)));
  if (echo_) fmt::print("{}\n", line);
  if (recent_.size() == lines_kept_) recent_.pop_front();
  recent_.push_back(std::move(line));
}

void Timeline::require(const Result<>& check) {
  if (check || !verdict_) return;
  add("checker", check.error().message);
  verdict_ = check;
}

}  // namespace paceline::sim
