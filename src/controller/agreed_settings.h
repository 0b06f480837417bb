#pragma once

#include "controller/draft.h"

namespace paceline {

// Picks one value for each setting that the controller acts on, from the brokers' files or else the
// controller's. Where brokers disagree it takes the safest, and says so.
void settle_agreed_settings(Draft& draft, const Properties& controller_file);

// Brings partitions into line after settings have changed: their min ISR, and elections that
// unclean.leader.election.enable now allows.
void apply_settings(Draft& draft, const Topic& topic);
void apply_settings_to_all_topics(Draft& draft);

}  // namespace paceline
