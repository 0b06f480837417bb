#pragma once

#include "admin/json.h"
#include "protocol/fetch.h"

namespace paceline {

using FetchedRecords = FetchResponse::Topic::Partition;

bool has_transactions(const FetchedRecords& fetched);

// Up to `limit` of the fetched records, from offset `from` on. `stable` is the answer to the same
// fetch with read_committed, which tells what became of their transactions.
Result<Json> records_report(const FetchedRecords& fetched, const FetchedRecords& stable,
                            Offset from, std::size_t limit);

}  // namespace paceline
