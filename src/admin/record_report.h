#pragma once

#include "admin/json.h"
#include "protocol/fetch.h"

namespace paceline {

// Up to `limit` of the fetched records, from offset `from` on.
Result<Json> records_report(const FetchResponse::Topic::Partition& fetched, Offset from,
                            std::size_t limit);

}  // namespace paceline
