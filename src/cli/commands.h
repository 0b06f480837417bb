#pragma once

#include "cli/declarer.h"

namespace paceline {

void declare_node_commands(const Declarer& program);
void declare_operator_commands(const Declarer& program);
void declare_client_commands(const Declarer& program);
void declare_controller_commands(const Declarer& program);

}  // namespace paceline
