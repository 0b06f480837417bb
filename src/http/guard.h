#pragma once

#include <vector>

#include "base/result.h"
#include "http/message.h"

namespace paceline {

// Refuses what a hostile page could make a visitor's browser send. `hosts` are the names, in lower
// case, by which this server may be called; IP addresses and localhost always may.
Result<> check_provenance(const HttpRequest& request, const std::vector<std::string>& hosts);

}  // namespace paceline
