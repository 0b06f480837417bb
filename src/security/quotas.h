#pragma once

#include <map>

#include "metadata/access.h"
#include "protocol/quota_entity.h"

namespace paceline {

inline constexpr std::string_view produce_rate_key = "producer_byte_rate";
inline constexpr std::string_view fetch_rate_key = "consumer_byte_rate";

// A record without rates.
Refusable<QuotaRecord> parse_quota_entity(const std::vector<QuotaEntityPart>& parts);
std::vector<QuotaEntityPart> entity_of(const QuotaRecord& record);

struct Quota {
  std::int64_t bytes_per_second = 0;
  std::uint64_t account = 0;  // The same for all who share it.
};

// The most specific one that has this rate, in Kafka's order.
std::optional<Quota> quota_for(const Access& access, std::string_view user,
                               std::string_view client_id, std::int64_t QuotaRecord::* rate);

// What each account has used beyond its rate.
class QuotaMeter {
 public:
  // Gives how long the client must wait now.
  Duration charge(const Quota& quota, std::size_t bytes, Instant now);

 private:
  std::map<std::uint64_t, Instant> paid_off_at_;
  std::size_t sweep_at_size_ = 0;
};

}  // namespace paceline
