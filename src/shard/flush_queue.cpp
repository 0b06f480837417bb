#include "shard/flush_queue.h"

#include "base/types.h"

namespace paceline {

void FlushQueue::request(Lane lane, Start start) {
  Queue& queue = lanes_.at(raw(lane));
  queue.waiting.push_back(std::move(start));
  advance(queue);
}

void FlushQueue::advance(Queue& queue) {
  while (queue.running < queue.most_running && !queue.waiting.empty()) {
    Start start = std::move(queue.waiting.front());
    queue.waiting.pop_front();
    ++queue.running;
    const bool started = start([this, &queue] {
      --queue.running;
      advance(queue);
    });
    if (!started) --queue.running;
  }
}

}  // namespace paceline
