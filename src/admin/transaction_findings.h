#pragma once

#include "admin/doctor.h"

namespace paceline {

// The transactions that hold up each topic's consumers. `servers` must be fit for a shell.
std::map<Uuid, std::vector<Finding>> transaction_findings(const ClusterStatus& status,
                                                          std::string_view servers,
                                                          const IdFilter& may_name);

}  // namespace paceline
