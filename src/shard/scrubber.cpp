#include "shard/scrubber.h"

#include "base/marks.h"

namespace paceline {
namespace {

constexpr std::size_t bytes_per_scrub_step = 1 * mib;
constexpr std::size_t bytes_per_investigation_step = 16 * mib;

// Opening and seeking cost about as much as reading this.
constexpr std::size_t least_charge_per_step = 16 * kib;

std::size_t share_of_scrub_rate(const ShardContext& context) {
  const std::size_t total = context.settings.layers().size("log.scrub.bytes.per.second");
  return (total + context.count - 1) / context.count;
}

}  // namespace

Scrubber::Scrubber(ShardContext& context, const ReplicaTable& replicas)
    : context_(context),
      replicas_(replicas),
      bytes_per_second_(share_of_scrub_rate(context)),
      pass_(context.loop, [this] { continue_pass(); }),
      investigation_(context.loop, [this] { continue_investigation(); }) {
  if (bytes_per_second_ > 0) pass_.arm(1s);
}

void Scrubber::advance(Job job, std::size_t bytes, Callback<Job, Replica*> done) {
  context_.loop.compute(
      [&disk = context_.disk, job = std::move(job), bytes]() mutable {
        Result<> advanced = job.survey.advance(disk, bytes);
        return std::pair{std::move(job), std::move(advanced)};
      },
      lifetime_.guard([this, done = std::move(done)](std::pair<Job, Result<>> outcome) mutable {
        auto& [advanced, result] = outcome;
        Replica* replica =
            advanced.log.expired() ? nullptr : find_replica(replicas_, advanced.partition);
        if (replica != nullptr && !result)
          std::exchange(replica, nullptr)->on_log_error(result.error());
        done(std::move(advanced), replica);
      }));
}

std::optional<Scrubber::Job> Scrubber::next_in_pass() {
  for (auto entry = replicas_.lower_bound(next_partition_); entry != replicas_.end(); ++entry) {
    if (std::exchange(next_partition_, entry->first) != entry->first) next_offset_ = {};
    const Log& log = entry->second->log();
    if (auto survey = log.survey_from(next_offset_)) {
      next_offset_ = survey->segment.summary.base + 1;
      return Job{entry->first, log.watch(), std::move(*survey)};
    }
  }
  next_partition_ = {};
  next_offset_ = {};
  return std::nullopt;
}

// A pass is slow enough for its findings to go stale, so it only raises suspicions.
void Scrubber::continue_pass() {
  auto job = in_pass_ ? std::exchange(in_pass_, std::nullopt) : next_in_pass();
  if (!job) return pass_.arm(context_.settings.layers().millis("log.scrub.interval.ms"));
  const std::uint32_t start = job->survey.reached.position;
  advance(std::move(*job), std::min(bytes_per_scrub_step, bytes_per_second_),
          [this, start](Job advanced, Replica* replica) {
            Survey& survey = advanced.survey;
            const auto bytes =
                std::max<std::size_t>(survey.reached.position - start, least_charge_per_step);
            pass_.arm(Duration{bytes * std::micro::den / bytes_per_second_});
            if (replica == nullptr) return;
            for (const Hole& hole : std::exchange(survey.holes, {})) {
              reached(Mark::damage_found_by_scrub);
              replica->suspect_damage(hole.from.offset);
            }
            if (std::exchange(survey.needs_index, false))
              replica->suspect_index(survey.segment.summary.base);
            if (!survey.is_finished()) in_pass_ = std::move(advanced);
          });
}

void Scrubber::investigate(PartitionId partition) {
  suspects_.insert(partition);
  if (!std::exchange(is_investigating_, true)) investigation_.arm({});
}

void Scrubber::continue_investigation() {
  auto job = std::exchange(in_investigation_, std::nullopt);
  while (!job && !suspects_.empty()) {
    const Replica* replica = find_replica(replicas_, *suspects_.begin());
    if (auto survey = replica != nullptr ? replica->log().survey_of_suspect() : std::nullopt) {
      job = {replica->id(), replica->log().watch(), std::move(*survey)};
    } else {
      suspects_.erase(suspects_.begin());
    }
  }
  is_investigating_ = job.has_value();
  if (!job) return;
  advance(std::move(*job), bytes_per_investigation_step, [this](Job advanced, Replica* replica) {
    investigation_.arm(replica != nullptr ? 0ms : 250ms);
    if (replica == nullptr) return;
    if (advanced.survey.is_finished()) return replica->finish_survey(advanced.survey);
    in_investigation_ = std::move(advanced);
  });
}

}  // namespace paceline
