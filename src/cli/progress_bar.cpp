#include "cli/progress_bar.h"

#include "platform/terminal.h"

namespace paceline {

ProgressBar::~ProgressBar() { write_progress(""); }

void ProgressBar::show(Instant now, std::int64_t done, std::int64_t whole, std::string_view detail,
                       const std::string& alarm) {
  const bool is_news = std::exchange(alarm_, alarm) != alarm;
  if (!std::exchange(is_due_, false) && !is_news &&
      now - shown_at_ < (is_watched() ? Duration{100ms} : Duration{2s}))
    return;
  shown_at_ = now;
  constexpr std::size_t width = 20;
  const double share =
      whole > 0 ? std::clamp(static_cast<double>(done) / static_cast<double>(whole), 0.0, 1.0) : 0;
  const std::string filled(static_cast<std::size_t>(share * width), '#');
  write_progress(fmt::format("[{:.<{}}] {:3}% {}{}{}", filled, width, static_cast<int>(share * 100),
                             detail, alarm.empty() ? "" : "; ", alarm));
}

}  // namespace paceline
