// The part of Log that keeps track of damage, and mends it with a peer's bytes.

#include "base/marks.h"
#include "base/ranges.h"
#include "storage/log.h"

namespace paceline {
namespace {

bool covers(const Hole& hole, Offset offset) {
  return hole.from.offset <= offset && offset < hole.to.offset;
}

}  // namespace

// A hole is worth keeping for the sound records after it. One at the very end has none, and if no
// peer held its offsets either, it would stop every reader for good.
Result<> Log::drop_vanished_tail(Timestamp now) {
  while (is_damaged() && start() < end()) {
    Segment& last = segment_at(end() - 1);
    if (TRY(TRY(last.file().get())->size()) >= last.size()) break;
    Survey survey{files_of(last)};
    TRY(survey.advance(disk(), last.size()));
    if (survey.holes.empty() || survey.holes.back().to.offset < end()) break;
    reached(Mark::flushed_tail_lost);
    const Offset kept = survey.holes.back().from.offset;
    contents_.repairs.push_back(fmt::format(
        "the offsets {} to {} were flushed, but are no longer in the files", kept, end() - 1));
    TRY(truncate(kept, now));
  }
  return {};
}

SegmentDamage& Log::damage_of(Segment& segment) {
  const auto [entry, is_new] = contents_.damage.try_emplace(segment.base());
  // So that a restart does not forget it. If that fails, a read or the scrub finds it again.
  if (is_new)
    std::ignore =
        disk().open(location_.file(segment.base(), damage_marker_suffix), OpenMode::or_create);
  return entry->second;
}

void Log::forget_mended_segments() {
  std::erase_if(contents_.damage, [&](const auto& entry) {
    if (!entry.second.is_mended()) return false;
    std::ignore = disk().remove(location_.file(entry.first, damage_marker_suffix));
    return true;
  });
}

void Log::cut_damage_at(Boundary cut) {
  for (auto& [base, damage] : contents_.damage) {
    std::erase_if(damage.holes, [&](const Hole& hole) { return hole.from.offset >= cut.offset; });
    if (!damage.holes.empty() && damage.holes.back().to.offset > cut.offset)
      damage.holes.back().to = cut;
  }
  forget_mended_segments();
}

void Log::suspect_damage(Offset offset) {
  Segment& segment = segment_at(offset);
  segment.cool_all();
  release_buffers();
  SegmentDamage& damage = damage_of(segment);
  damage.awaits_survey |=
      std::ranges::none_of(damage.holes, [&](const Hole& hole) { return covers(hole, offset); });
}

std::optional<Survey> Log::survey_of_suspect() const {
  std::optional<Offset> base;
  if (!suspect_indexes_.empty()) base = *suspect_indexes_.begin();
  for (const auto& [segment, damage] : contents_.damage) {
    if (damage.awaits_survey) base = segment;
  }
  if (!base) return std::nullopt;
  return survey_of(segment_at(*base));
}

std::optional<Survey> Log::survey_from(Offset offset) const {
  const auto& segments = contents_.segments;
  for (auto segment = std::ranges::lower_bound(segments, offset, {}, &Segment::base);
       segment != segments.end(); ++segment) {
    if ((*segment)->cold_end().position > 0) return survey_of(**segment);
  }
  return std::nullopt;
}

Survey Log::survey_of(const Segment& segment) const {
  SegmentFiles files = files_of(segment);
  files.summary.end = segment.cold_end().offset;
  files.summary.size = segment.cold_end().position;
  return {std::move(files), settings_->index_interval};
}

std::vector<Hole> Log::finish_survey(const Survey& survey) {
  const SegmentSummary& surveyed = survey.segment.summary;
  if (surveyed.base < start()) return {};
  Segment& segment = segment_at(surveyed.base);
  suspect_indexes_.erase(surveyed.base);
  if (survey.needs_index && segment.replace_index(survey.index)) {
    reached(Mark::index_rebuilt);
    needs_checkpoint_ = true;  // The checkpoint holds the count of its entries.
  }
  if (survey.holes.empty() && !contents_.damage.contains(surveyed.base)) return {};

  SegmentDamage& damage = damage_of(segment);
  damage.awaits_survey = false;
  std::vector<Hole> found = survey.holes;
  std::erase_if(found, [&](const Hole& hole) {
    return std::ranges::any_of(damage.holes,
                               [&](const Hole& known) { return covers(known, hole.from.offset); });
  });
  std::erase_if(damage.holes, [&](const Hole& known) { return known.from.offset < surveyed.end; });
  damage.holes.insert(damage.holes.begin(), survey.holes.begin(), survey.holes.end());
  if (survey.holes.empty()) std::ignore = trim_surplus(segment, survey.reached);
  forget_mended_segments();
  return found;
}

// After a cut inside a hole, the segment's size was only an upper bound.
Result<> Log::trim_surplus(Segment& segment, Boundary sound_end) {
  if (sound_end.offset != segment.end() || sound_end.position >= segment.size()) return {};
  sound_end.max_timestamp_before = segment.summary().max_timestamp;
  needs_checkpoint_ = true;
  return segment.truncate(sound_end);
}

bool Log::may_lack_producers() const {
  return contents_.unread_from && !std::ranges::all_of(contents_.damage, [](const auto& entry) {
           return entry.second.is_readable();
         });
}

const Hole* Log::hole_from(Offset offset) const {
  for (const auto& [base, damage] : contents_.damage) {
    for (const Hole& hole : damage.holes) {
      if (hole.from.offset >= offset) return &hole;
    }
  }
  return nullptr;
}

Result<Offset> Log::fill_hole(Offset offset, const Bytes& records, Timestamp now) {
  const Hole* wanted = hole_from(offset);
  if (wanted == nullptr || wanted->from.offset != offset) return offset;
  Segment& segment = segment_at(offset);
  SegmentDamage& damage = damage_of(segment);
  Hole& hole = damage.holes[static_cast<std::size_t>(wanted - damage.holes.data())];

  std::vector<BatchHeader> batches;
  Boundary filled = hole.from;
  while (filled.offset < hole.to.offset) {
    const auto batch = Batch::first_in(records.from(filled.position - hole.from.position));
    if (!batch || !batch->checksum_matches() || batch->header.base_offset != filled.offset ||
        batch->header.last_offset_delta < 0 || batch->header.end_offset() > segment.end() ||
        batch->header.leader_epoch != contents_.epochs.epoch_at(filled.offset) ||
        batch->header.size > segment.size() - filled.position) {
      break;
    }
    batches.push_back(batch->header);
    filled.offset = batch->header.end_offset();
    filled.position += static_cast<std::uint32_t>(batch->header.size);
  }
  if (batches.empty()) return offset;

  // By name, since the file that is open may be one that has been deleted.
  segment.file().close();
  const ByteView bytes = records.view().first(filled.position - hole.from.position);
  segment.dirty = directory_dirty_ = true;
  const auto file = TRY(segment.file().get(OpenMode::or_create));
  // Then so is whatever was written since the survey.
  if (TRY(file->size()) < segment.size() && hole.to.offset < segment.end()) {
    segment.cool_all();
    damage.awaits_survey = true;
  }
  TRY(file->write(hole.from.position, {&bytes, 1}));
  for (const BatchHeader& batch : batches) {
    contents_.transactions.note_sighting(batch);
    // Any other was noted when it was written, and could bring back a producer that has expired.
    if (contents_.unread_from && batch.base_offset >= contents_.unread_from)
      contents_.producers.note_repaired_batch(batch, now);
  }
  contents_.producers_evicted += contents_.producers.keep_within(most_producers_);
  damage.has_unflushed_repairs = needs_checkpoint_ = true;
  hole.from = filled;
  std::erase_if(damage.holes, [](const Hole& left) { return left.from.offset >= left.to.offset; });
  TRY(trim_surplus(segment, filled));
  return filled.offset;
}

}  // namespace paceline
