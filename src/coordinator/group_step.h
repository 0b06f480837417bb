#pragma once

#include "base/callback.h"
#include "coordinator/answer.h"
#include "coordinator/group_entry.h"
#include "coordinator/group_settings.h"
#include "coordinator/group_world.h"
#include "metadata/image.h"

namespace paceline {

struct Caller {
  std::int16_t version = 0;
  std::string client_id;
  std::string host;
};

// Keeps a group's members within what one record can hold.
inline constexpr std::size_t most_member_bytes_per_group = 32 * mib;

// One event of one group, and its effects. The replies go out only once the entries, and all the
// group's earlier ones, are committed.
struct GroupStep {
  // Gets `none` then, or else the reason why that will not be known.
  using HeldReply = Callback<ErrorCode>;

  GroupWorld& world;
  const std::string& group;
  std::size_t room = 0;  // How many more bytes its members may take.

  std::vector<StateEntry> entries;
  std::vector<HeldReply> replies;
  std::optional<Instant> wake;

  template <typename Key, typename Value>
  void write(EntryType type, const Key& key, const Value& value) {
    erase(type, key);
    const Encoding encoding = value_encoding(type);
    entries.back().value = encode_numbered(encoding.version, value, encoding);
  }

  template <typename Key>
  void erase(EntryType type, const Key& key) {
    entries.push_back({encode_numbered(raw(type), key, key_encoding)});
  }

  template <typename Response>
  void reply(Answer<Response> answer, std::type_identity_t<Refusable<Response>> outcome) {
    if (answer) replies.push_back(held_answer(std::move(answer), std::move(outcome)));
  }

  Instant wake_after(Duration delay) {
    wake_by(world.now + delay);
    return world.now + delay;
  }
  void wake_by(Instant deadline) { wake = std::min(wake.value_or(deadline), deadline); }
};

}  // namespace paceline
