#include "admin/history_report.h"

#include "admin/event_story.h"

namespace paceline {
namespace {

Json if_known(std::int64_t figure) { return figure < 0 ? Json() : Json(figure); }

Json event_report(const Image& image, const HistoryEvent& event) {
  const EventStory story = story_of(event);
  Json evidence = Json::array();
  for (const Evidence& item : event.evidence) {
    evidence.push_back({{"broker", item.broker},
                        {"silent_ms", if_known(item.silent_ms)},
                        {"behind_ms", if_known(item.behind_ms)},
                        {"records_behind", if_known(item.records_behind)},
                        {"stalled_ms", if_known(item.stalled_ms)}});
  }
  return {{"serial", event.serial},
          {"time", event.time},
          {"topic", image.find_topic(event.partition.topic)->name},
          {"partition", event.partition.index},
          {"cause", name_of(event.cause)},
          {"severity", name_of(story.severity)},
          {"what", story.what},
          {"why", story.why},
          {"old_leader", event.old_leader},
          {"leader", event.leader},
          {"leader_epoch", event.leader_epoch},
          {"old_isr", event.old_isr},
          {"isr", event.isr},
          {"min_isr", event.min_isr},
          {"evidence", std::move(evidence)}};
}

}  // namespace

std::vector<const HistoryEvent*> events_of(const Image& image, const Topic* topic,
                                           std::optional<std::int32_t> index) {
  std::vector<const HistoryEvent*> events;
  if (topic != nullptr && index) {
    events = image.history().of({topic->id, *index});
  } else {
    image.history().for_each([&](const HistoryEvent& event) {
      const Uuid id = event.partition.topic;
      if (topic != nullptr ? topic->id == id : image.find_topic(id) != nullptr)
        events.push_back(&event);
    });
  }
  std::ranges::reverse(events);
  return events;
}

Json history_report(const Image& image, const std::vector<const HistoryEvent*>& events, Page page) {
  return page.report("events", events,
                     [&](const HistoryEvent* event) { return event_report(image, *event); });
}

}  // namespace paceline
