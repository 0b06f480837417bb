#pragma once

#include <optional>
#include <string>

#include "inspection/own_requests.h"
#include "protocol/served_requests.h"

namespace paceline {

// In quotes that it cannot close, so that a name cannot pass for the log's own words.
std::string sealed(std::string_view name);

// What a request asks to have changed, for the log. It never holds a secret.

template <typename Request>
std::optional<std::string> change_asked_by(const Request& /*request*/) {
  return std::nullopt;
}

std::optional<std::string> change_asked_by(const AlterClientQuotasRequest& request);
std::optional<std::string> change_asked_by(const AlterConfigsRequest& request);
std::optional<std::string> change_asked_by(const AlterPartitionReassignmentsRequest& request);
std::optional<std::string> change_asked_by(const AlterUserScramCredentialsRequest& request);
std::optional<std::string> change_asked_by(const CancelOperationRequest& request);
std::optional<std::string> change_asked_by(const CreateAclsRequest& request);
std::optional<std::string> change_asked_by(const CreatePartitionsRequest& request);
std::optional<std::string> change_asked_by(const CreateTopicsRequest& request);
std::optional<std::string> change_asked_by(const DeleteAclsRequest& request);
std::optional<std::string> change_asked_by(const DeleteGroupsRequest& request);
std::optional<std::string> change_asked_by(const DeleteRecordsRequest& request);
std::optional<std::string> change_asked_by(const DeleteTopicsRequest& request);
std::optional<std::string> change_asked_by(const ElectLeadersRequest& request);
std::optional<std::string> change_asked_by(const ForceElectionRequest& request);
std::optional<std::string> change_asked_by(const IncrementalAlterConfigsRequest& request);
std::optional<std::string> change_asked_by(const OffsetDeleteRequest& request);
std::optional<std::string> change_asked_by(const SetDrainedRequest& request);
std::optional<std::string> change_asked_by(const StartOperationRequest& request);
std::optional<std::string> change_asked_by(const UnregisterBrokerRequest& request);
std::optional<std::string> change_asked_by(const WriteTxnMarkersRequest& request);

}  // namespace paceline
