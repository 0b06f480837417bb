#include "admin/record_report.h"

#include "admin/wording.h"
#include "client/abort_filter.h"
#include "protocol/record_headers.h"

namespace paceline {
namespace {

constexpr std::size_t longest_shown_field = 4 * kib;
constexpr std::size_t most_shown_headers = 32;
constexpr std::size_t most_shown_bytes = mib;

class RecordList {
 public:
  RecordList(Offset from, std::size_t limit) : next_(from), limit_(limit) {}

  bool is_full() const { return records_.size() >= limit_ || bytes_ >= most_shown_bytes; }
  Offset next() const { return next_; }
  Json take() && { return std::move(records_); }

  Result<> add(const Batch& batch, const Json& transaction) {
    if (!batch.header.is_marker()) {
      auto reader = RecordReader::open(batch);
      if (!reader)
        return failure("the batch at offset {}: {}", batch.header.base_offset,
                       reader.error().message);
      while (const auto record = reader->next()) {
        if (is_full()) return {};
        if (const Offset offset = batch.header.base_offset + record->offset_delta; offset >= next_)
          add(offset, *record, transaction);
      }
    }
    next_ = std::max(next_, batch.header.end_offset());
    return {};
  }

 private:
  void add(Offset offset, const Record& record, const Json& transaction) {
    Json headers = Json::array();
    for (const auto& [key, value] : headers_of(record, most_shown_headers))
      headers.push_back({{"key", shown_part(key)}, {"value", field(value)}});
    records_.push_back({{"offset", offset},
                        {"timestamp", record.timestamp},
                        {"key", field(record.key)},
                        {"value", field(record.value)},
                        {"headers", std::move(headers)}});
    if (!transaction.is_null()) records_.back()["transaction"] = transaction;
    next_ = offset + 1;
  }

  std::string_view shown_part(ByteView bytes) {
    std::size_t length = std::min(bytes.size(), longest_shown_field);
    // Text that is cut within a character would no longer pass for text.
    const auto continues_character = [&] {
      return length < bytes.size() && (bytes[length] & 0xc0) == 0x80;
    };
    for (int step = 0; step < 3 && continues_character(); ++step) --length;
    bytes_ += length;
    return as_text(bytes.first(length));
  }

  Json field(std::optional<ByteView> bytes) {
    if (!bytes) return nullptr;
    const std::string_view part = shown_part(*bytes);
    if (is_utf8(part)) return {{"text", part}, {"size", bytes->size()}};
    return {{"hex", in_hex(part)}, {"size", bytes->size()}};
  }

  Json records_ = Json::array();
  std::size_t bytes_ = 0;
  Offset next_;
  std::size_t limit_;
};

std::vector<Batch> batches_of(const FetchedRecords& fetched) {
  std::vector<Batch> batches;
  Bytes rest = fetched.records ? fetched.records->flatten() : Bytes{};
  while (auto batch = Batch::first_in(rest)) {
    rest = rest.from(batch->header.size);
    batches.push_back(std::move(*batch));
  }
  return batches;
}

}  // namespace

bool has_transactions(const FetchedRecords& fetched) {
  return std::ranges::any_of(batches_of(fetched),
                             [](const Batch& batch) { return batch.header.is_transactional(); });
}

Result<Json> records_report(const FetchedRecords& fetched, const FetchedRecords& stable,
                            Offset from, std::size_t limit) {
  const std::vector<Batch> decided = batches_of(stable);
  const Offset decided_end = decided.empty() ? from : decided.back().header.end_offset();
  AbortFilter filter(stable);
  RecordList list(from, limit);
  for (const Batch& batch : batches_of(fetched)) {
    // The second fetch may have come back shorter, and the next page can tell more.
    const bool is_beyond = batch.header.base_offset >= decided_end;
    if (list.is_full() || (is_beyond && batch.header.base_offset < stable.last_stable)) break;
    Json transaction = filter.drops(batch) ? "aborted" : "committed";
    if (is_beyond) transaction = "unstable";
    TRY(list.add(batch, batch.header.is_transactional() ? transaction : Json()));
  }
  const Offset next = list.next();
  return Json{{"start", fetched.log_start},
              {"high_watermark", fetched.high_watermark},
              {"next", next},
              {"records", std::move(list).take()}};
}

}  // namespace paceline
