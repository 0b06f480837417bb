#pragma once

#include "cli/configs.h"

namespace paceline {

// The part of `paceline configs` that is about users' passwords and clients' quotas.

bool is_about_users_or_clients(const ConfigsOptions& options);
Result<> configure_users_or_clients(EpollLoop& loop, const ConfigsOptions& options);

}  // namespace paceline
