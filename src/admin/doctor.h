#pragma once

#include "admin/cluster_status.h"
#include "admin/event_story.h"
#include "admin/id_filter.h"
#include "admin/json.h"
#include "admin/tolerance.h"

namespace paceline {

struct Finding {
  std::string_view check;
  Severity severity = Severity::warning;
  std::optional<std::string> topic;
  std::string problem;
  std::string remedy;
};

// It points into the status that it was made from.
struct Diagnosis {
  std::vector<TopicTolerance> topics;
  std::vector<Finding> findings;  // The gravest first.
};

// `servers` goes into the remedies. Without a topic it examines all, and the cluster too.
Diagnosis diagnose(const ClusterStatus& status, std::string_view servers, const Topic* only,
                   const IdFilter& may_name);
Json diagnosis_report(const Diagnosis& diagnosis);

}  // namespace paceline
