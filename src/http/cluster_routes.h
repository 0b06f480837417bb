#pragma once

#include "admin/record_report.h"
#include "admin/status_collector.h"
#include "http/router.h"
#include "http/shared_answer.h"

namespace paceline {

// The console's files, and the routes under /api that it reads.
class ClusterRoutes {
 public:
  ClusterRoutes(Loop& loop, StatusCollector& collector, Router& router, bool has_lab);

 private:
  // A report fails when what it is about does not exist.
  using Report = std::function<Result<Json>(const ClusterStatus&)>;

  void add_overviews(Router& router, bool has_lab);
  void add_lists(Router& router);
  Result<> report_on_everything(Respond& respond, Report report);
  Result<> survey_partition(
      const Query& query, Respond& respond,
      std::function<void(const ClusterStatus&, const PartitionRecord&, Respond)> then);
  void fetch_records(const ClusterStatus& status, const PartitionRecord& record,
                     std::optional<std::int64_t> from, std::size_t limit, Respond respond);
  void fetch(const Endpoint& leader, const FetchRequest& request,
             Callback<Result<FetchedRecords>> done);

  StatusCollector& collector_;
  SharedAnswer<Result<ClusterStatus>> everything_;
  BrokerPool readers_;
};

}  // namespace paceline
