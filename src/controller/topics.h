#pragma once

#include "controller/draft.h"
#include "protocol/create_partitions.h"
#include "protocol/create_topics.h"
#include "protocol/delete_topics.h"

namespace paceline {

// Whether the answer would be different if more brokers were registered. Just after a cluster has
// started, such a request is worth holding for a moment.
bool wants_more_brokers(const Image& image, const CreateTopicsRequest& request);

// The reply leaves out the new topics' settings, since those depend on the asking broker's file.
CreateTopicsResponse decide(Draft& draft, const CreateTopicsRequest& request);
CreatePartitionsResponse decide(Draft& draft, const CreatePartitionsRequest& request);
DeleteTopicsResponse decide(Draft& draft, const DeleteTopicsRequest& request);

}  // namespace paceline
