#include "security/quotas.h"

#include "base/text.h"
#include "security/scram.h"

namespace paceline {
namespace {

// Each account may run this far ahead of its rate.
constexpr Duration quota_burst = 1s;
// Bounds how long one excess is held against an account.
constexpr Duration longest_quota_debt = 10min;
constexpr std::size_t most_quota_accounts = 100'000;

}  // namespace

Refusable<QuotaRecord> parse_quota_entity(const std::vector<QuotaEntityPart>& parts) {
  if (parts.empty())
    return refuse(ErrorCode::invalid_request, "A quota needs a user or a client id.");
  QuotaRecord record;
  for (const auto& [type, name] : parts) {
    if (type != "user" && type != "client-id")
      return refuse(ErrorCode::invalid_request, "Quotas are for user and client-id, not for {}.",
                    quoted(type));
    QuotaScope& scope = type == "user" ? record.user_scope : record.client_scope;
    if (scope != QuotaScope::absent || (name && (name->empty() || name->size() > 1024)))
      return refuse(ErrorCode::invalid_request,
                    "The {} is given twice, or does not have 1 to 1024 bytes.", type);
    scope = name ? QuotaScope::named : QuotaScope::fallback;
    (type == "user" ? record.user : record.client) = name.value_or("");
  }
  return record;
}

std::vector<QuotaEntityPart> entity_of(const QuotaRecord& record) {
  std::vector<QuotaEntityPart> parts;
  const auto add = [&](const char* type, QuotaScope scope, const std::string& name) {
    if (scope != QuotaScope::absent)
      parts.push_back({type, scope == QuotaScope::named ? std::optional{name} : std::nullopt});
  };
  add("user", record.user_scope, record.user);
  add("client-id", record.client_scope, record.client);
  return parts;
}

std::optional<Quota> quota_for(const Access& access, std::string_view user,
                               std::string_view client_id, std::int64_t QuotaRecord::* rate) {
  using enum QuotaScope;
  if (access.quota_count() == 0) return std::nullopt;
  for (const QuotaScope user_scope : {named, fallback, absent}) {
    for (const QuotaScope client_scope : {named, fallback, absent}) {
      const QuotaRecord* record =
          access.find_quota({user_scope, std::string{user_scope == named ? user : ""}, client_scope,
                             std::string{client_scope == named ? client_id : ""}});
      if (record == nullptr || record->*rate <= 0) continue;
      // With the rate, so that what was owed under a mistaken quota is forgiven when that changes.
      const std::string account =
          fmt::format("{} {} {} {} {}", rate == &QuotaRecord::produce_rate, record->*rate,
                      user_scope != absent ? user.size() : 0, user_scope != absent ? user : "",
                      client_scope != absent ? client_id : "");
      // With a weaker hash, a client could choose an id that is charged to somebody else.
      const std::string digest = scram_hash(ScramMechanism::sha_256, account);
      return Quota{record->*rate, load_big_endian<std::uint64_t>(as_bytes(digest).data())};
    }
  }
  return std::nullopt;
}

Duration QuotaMeter::charge(const Quota& quota, std::size_t bytes, Instant now) {
  if (paid_off_at_.size() >= sweep_at_size_) {
    std::erase_if(paid_off_at_, [&](const auto& entry) { return entry.second <= now; });
    while (paid_off_at_.size() > most_quota_accounts / 2) paid_off_at_.erase(paid_off_at_.begin());
    sweep_at_size_ = std::max<std::size_t>(2 * paid_off_at_.size(), 64);
  }
  Instant& paid_off = paid_off_at_[quota.account];
  const Duration cost{static_cast<std::int64_t>(bytes) * 1'000'000 / quota.bytes_per_second};
  paid_off = std::min(std::max(paid_off, now) + cost, now + longest_quota_debt);
  return std::max(paid_off - now - quota_burst, Duration{});
}

}  // namespace paceline
