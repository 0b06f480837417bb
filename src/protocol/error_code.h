#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <expected>
#include <string>
#include <utility>

#define PACELINE_ERROR_CODES(CODE)           \
  CODE(unknown_server_error, -1)             \
  CODE(none, 0)                              \
  CODE(offset_out_of_range, 1)               \
  CODE(corrupt_message, 2)                   \
  CODE(unknown_topic_or_partition, 3)        \
  CODE(leader_not_available, 5)              \
  CODE(not_leader_or_follower, 6)            \
  CODE(request_timed_out, 7)                 \
  CODE(message_too_large, 10)                \
  CODE(coordinator_load_in_progress, 14)     \
  CODE(coordinator_not_available, 15)        \
  CODE(invalid_topic_exception, 17)          \
  CODE(record_list_too_large, 18)            \
  CODE(not_enough_replicas, 19)              \
  CODE(not_enough_replicas_after_append, 20) \
  CODE(invalid_required_acks, 21)            \
  CODE(invalid_timestamp, 32)                \
  CODE(unsupported_version, 35)              \
  CODE(topic_already_exists, 36)             \
  CODE(invalid_partitions, 37)               \
  CODE(invalid_replication_factor, 38)       \
  CODE(invalid_replica_assignment, 39)       \
  CODE(invalid_config, 40)                   \
  CODE(not_controller, 41)                   \
  CODE(invalid_request, 42)                  \
  CODE(policy_violation, 44)                 \
  CODE(out_of_order_sequence_number, 45)     \
  CODE(invalid_producer_epoch, 47)           \
  CODE(invalid_txn_state, 48)                \
  CODE(kafka_storage_error, 56)              \
  CODE(fetch_session_id_not_found, 70)       \
  CODE(topic_deletion_disabled, 73)          \
  CODE(fenced_leader_epoch, 74)              \
  CODE(unknown_leader_epoch, 75)             \
  CODE(unsupported_compression_type, 76)     \
  CODE(offset_not_available, 78)             \
  CODE(preferred_leader_not_available, 80)   \
  CODE(eligible_leaders_not_available, 83)   \
  CODE(election_not_needed, 84)              \
  CODE(invalid_record, 87)                   \
  CODE(unknown_topic_id, 100)                \
  CODE(mismatched_endpoint_type, 114)        \
  CODE(unsupported_endpoint_type, 115)       \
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
