#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <expected>
#include <string>
#include <utility>

#define PACELINE_ERROR_CODES(CODE)                \
  CODE(unknown_server_error, -1)                  \
  CODE(none, 0)                                   \
  CODE(offset_out_of_range, 1)                    \
  CODE(corrupt_message, 2)                        \
  CODE(unknown_topic_or_partition, 3)             \
  CODE(leader_not_available, 5)                   \
  CODE(not_leader_or_follower, 6)                 \
  CODE(request_timed_out, 7)                      \
  CODE(message_too_large, 10)                     \
  CODE(offset_metadata_too_large, 12)             \
  CODE(coordinator_load_in_progress, 14)          \
  CODE(coordinator_not_available, 15)             \
  CODE(not_coordinator, 16)                       \
  CODE(invalid_topic_exception, 17)               \
  CODE(record_list_too_large, 18)                 \
  CODE(not_enough_replicas, 19)                   \
  CODE(not_enough_replicas_after_append, 20)      \
  CODE(invalid_required_acks, 21)                 \
  CODE(illegal_generation, 22)                    \
  CODE(inconsistent_group_protocol, 23)           \
  CODE(invalid_group_id, 24)                      \
  CODE(unknown_member_id, 25)                     \
  CODE(invalid_session_timeout, 26)               \
  CODE(rebalance_in_progress, 27)                 \
  CODE(invalid_commit_offset_size, 28)            \
  CODE(topic_authorization_failed, 29)            \
  CODE(group_authorization_failed, 30)            \
  CODE(cluster_authorization_failed, 31)          \
  CODE(invalid_timestamp, 32)                     \
  CODE(unsupported_sasl_mechanism, 33)            \
  CODE(illegal_sasl_state, 34)                    \
  CODE(unsupported_version, 35)                   \
  CODE(topic_already_exists, 36)                  \
  CODE(invalid_partitions, 37)                    \
  CODE(invalid_replication_factor, 38)            \
  CODE(invalid_replica_assignment, 39)            \
  CODE(invalid_config, 40)                        \
  CODE(not_controller, 41)                        \
  CODE(invalid_request, 42)                       \
  CODE(policy_violation, 44)                      \
  CODE(out_of_order_sequence_number, 45)          \
  CODE(invalid_producer_epoch, 47)                \
  CODE(invalid_txn_state, 48)                     \
  CODE(invalid_producer_id_mapping, 49)           \
  CODE(invalid_transaction_timeout, 50)           \
  CODE(concurrent_transactions, 51)               \
  CODE(transaction_coordinator_fenced, 52)        \
  CODE(transactional_id_authorization_failed, 53) \
  CODE(security_disabled, 54)                     \
  CODE(operation_not_attempted, 55)               \
  CODE(kafka_storage_error, 56)                   \
  CODE(sasl_authentication_failed, 58)            \
  CODE(reassignment_in_progress, 60)              \
  CODE(non_empty_group, 68)                       \
  CODE(group_id_not_found, 69)                    \
  CODE(fetch_session_id_not_found, 70)            \
  CODE(invalid_fetch_session_epoch, 71)           \
  CODE(topic_deletion_disabled, 73)               \
  CODE(fenced_leader_epoch, 74)                   \
  CODE(unknown_leader_epoch, 75)                  \
  CODE(unsupported_compression_type, 76)          \
  CODE(offset_not_available, 78)                  \
  CODE(member_id_required, 79)                    \
  CODE(preferred_leader_not_available, 80)        \
  CODE(group_max_size_reached, 81)                \
  CODE(fenced_instance_id, 82)                    \
  CODE(eligible_leaders_not_available, 83)        \
  CODE(election_not_needed, 84)                   \
  CODE(no_reassignment_in_progress, 85)           \
  CODE(group_subscribed_to_topic, 86)             \
  CODE(invalid_record, 87)                        \
  CODE(unstable_offset_commit, 88)                \
  CODE(producer_fenced, 90)                       \
  CODE(resource_not_found, 91)                    \
  CODE(duplicate_resource, 92)                    \
  CODE(unacceptable_credential, 93)               \
  CODE(unknown_topic_id, 100)                     \
  CODE(broker_id_not_registered, 102)             \
  CODE(transactional_id_not_found, 105)           \
  CODE(fetch_session_topic_id_error, 106)         \
  CODE(fenced_member_epoch, 110)                  \
  CODE(unreleased_instance_id, 111)               \
  CODE(unsupported_assignor, 112)                 \
  CODE(stale_member_epoch, 113)                   \
  CODE(mismatched_endpoint_type, 114)             \
  CODE(unsupported_endpoint_type, 115)            \
  CODE(transaction_abortable, 120)                \
  CODE(invalid_regular_expression, 128)           \
  CODE(rebootstrap_required, 129)

namespace paceline {

enum class ErrorCode : std::int16_t {
#define PACELINE_ERROR_ENUMERATOR(name, number) name = (number),
  PACELINE_ERROR_CODES(PACELINE_ERROR_ENUMERATOR)
#undef PACELINE_ERROR_ENUMERATOR
};

// As Kafka spells it, such as NOT_ENOUGH_REPLICAS.
std::string name_of(ErrorCode code);

// A "no" that goes back to a client.
struct Refusal {
  ErrorCode code;
  std::string message;
};

template <typename T = void>
using Refusable = std::expected<T, Refusal>;

template <typename... Args>
std::unexpected<Refusal> refuse(ErrorCode code, fmt::format_string<Args...> format,
                                Args&&... args) {
  return std::unexpected(Refusal{code, fmt::format(format, std::forward<Args>(args)...)});
}

// Fills in the `error` and `message` of a part of a response.
template <typename Entry>
void set_refusal(Entry& entry, const Refusal& refusal) {
  entry.error = refusal.code;
  entry.message = refusal.message;
}

}  // namespace paceline
