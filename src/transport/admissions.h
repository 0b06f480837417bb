#pragma once

#include <map>

#include "base/limited_log.h"
#include "protocol/api_versions.h"
#include "transport/node_security.h"

namespace paceline {

// Holds one loop's new connections until it is known who they are.
class Admissions {
 public:
  struct Setup {
    Loop& loop;
    Logger& logger;
    const NodeSecurity& security;
    std::function<const Access*()> access;  // Null while the metadata is not known.
    std::function<ApiVersionsResponse(const ApiVersionsRequest&, std::int16_t version)>
        versions;  // May be null.
  };
  using Admitted = Callback<std::unique_ptr<Socket>, Identity>;

  explicit Admissions(Setup setup);
  ~Admissions();

  // For a listener without TLS or SASL it calls `done` at once. After a failure it never does.
  void admit(const ListenerSettings& listener, std::unique_ptr<Socket> socket, Admitted done);

  std::size_t size() const { return applicants_.size(); }
  // A real caller is through in milliseconds, so the longest wait is the least likely to be one.
  void drop_oldest();

 private:
  class Applicant;

  Setup setup_;
  LimitedLog log_;
  std::map<std::uint64_t, std::unique_ptr<Applicant>> applicants_;
  std::uint64_t next_id_ = 0;
};

}  // namespace paceline
