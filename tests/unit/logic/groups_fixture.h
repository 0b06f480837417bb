#pragma once

#include "coordinator/group_table.h"
#include "protocol/consumer_messages.h"
#include "tests/unit/fixtures.h"

namespace paceline {

// A coordinator whose log commits each entry at once, with the topic "orders" of four partitions.
class CoordinatedGroups {
 public:
  template <typename Response>
  using Pending = std::shared_ptr<std::optional<Refusable<Response>>>;

  explicit CoordinatedGroups(Properties settings = {})
      : settings_(std::move(settings)),
        world{image, GroupSettings{{.file = &settings_}}, Random{1}, 1 * mib} {
    put_topic("orders", orders, 4);
    fail_over();
  }

  void put_topic(const std::string& name, Uuid id, std::int32_t partitions) {
    image.apply({.topics = {{id, name, partitions}}}, {});
    ++world.topics_version;
  }

  // Empty until it is answered.
  template <typename Response, typename Ask>
  Pending<Response> ask(Ask start) {
    auto pending = std::make_shared<std::optional<Refusable<Response>>>();
    start([pending](Refusable<Response> outcome) { *pending = std::move(outcome); });
    commit_all();
    return pending;
  }

  void pass(Duration time) {
    const Instant end = world.now + time;
    for (Instant next; world.now < end; commit_all()) {
      next = std::clamp(table->next_deadline().value_or(end), world.now + 1ms, end);
      world.wall_time = Timestamp{raw(world.wall_time) + to_millis(next - world.now)};
      world.now = next;
      table->on_time();
    }
  }

  // To a new table, loaded from the last entry of each key.
  void fail_over() {
    if (table) table->abandon(ErrorCode::not_coordinator);
    table.emplace(world);
    for (auto entry = log.begin(); entry != log.end(); ++entry) {
      if (std::ranges::count(entry, log.end(), entry->key, &StateEntry::key) == 1)
        must(table->replay(*entry));
    }
    table->resume(Offset{std::ssize(log)});
    commit_all();
  }

  ErrorCode commit(const std::string& member, std::int32_t epoch, std::int32_t partition = 0,
                   std::string metadata = {}) {
    OffsetCommitRequest request{.group = "g", .generation = epoch, .member = member};
    request.topics.push_back(
        {.name = "orders",
         .partitions = {{partition, Offset{9}, std::nullopt, std::move(metadata)}}});
    const auto outcome =
        ask<OffsetCommitResponse>([&](auto answer) { table->commit(request, 9, answer); });
    return must(outcome->value()).topics.at(0).partitions.at(0).error;
  }

  bool has_offsets() {
    return !must(ask<std::vector<FetchedOffsets>>([&](auto answer) {
                   table->fetch({"g"}, answer);
                 })->value())
                .empty();
  }

  std::string state() const { return table->list().empty() ? "gone" : table->list().at(0).state; }

 private:
  void commit_all() {
    for (const auto& change : table->take_changes())
      log.insert(log.end(), change.begin(), change.end());
    table->on_committed(Offset{std::ssize(log)});
  }

  Properties settings_;

 public:
  static constexpr Uuid orders{1, 1};
  Image image;
  GroupWorld world;
  std::vector<StateEntry> log;
  std::optional<GroupTable> table;
};

}  // namespace paceline
