#include "cli/weft/admin/archive_dump.h"

#include "cli/client/console.h"
#include "cli/format/json.h"
#include "cli/format/json_views.h"
#include "codec/accounts.h"
#include "os/process.h"
#include "store/archive.h"

namespace weft {
namespace {

absl::Status DumpJobs(const std::string& path) {
  Archive archive(path);
  const ClusterHeader header{.now = Now()};
  absl::Status steps_read;
  WEFT_RETURN_IF_ERROR(
      archive.ReadEnded({.sequence = INT64_MAX, .earlier_runs = true}, [&](Job job) {
        JobView view{.job = std::move(job)};
        steps_read = Assign(archive.ReadSteps(view.job, INT64_MAX), view.ended_steps);
        if (steps_read.ok()) PrintLine(R"({"job":)", AccountingJson(UsageRows(view, header)), "}");
        return steps_read.ok();
      }));
  return steps_read;
}

absl::Status DumpScript(const Row& row) {
  const Json script = {{"job_id", row.Integer(0)}, {"text", std::string(row.Blob(1))}};
  PrintLine(R"({"script":)", Dump(script), "}");
  return absl::OkStatus();
}

absl::Status DumpNodeEvent(const Row& row) {
  WEFT_ASSIGN_OR_RETURN(const v1::Outage outage, row.Parse<v1::Outage>(0));
  const Json event = {
      {"node", outage.node()},       {"state", outage.state()},
      {"reason", outage.reason()},   {"user", outage.user()},
      {"start", outage.start()},     {"end", outage.end()},
      {"planned", outage.planned()}, {"tres", FormatTresCounts(Decode<Outage>(outage).tres)}};
  PrintLine(R"({"event":)", Dump(event), "}");
  return absl::OkStatus();
}

absl::Status DumpTransaction(const Row& row) {
  WEFT_ASSIGN_OR_RETURN(const v1::AuditRecord record, row.Parse<v1::AuditRecord>(0));
  const Json transaction = {{"time", record.time()},     {"actor", record.actor()},
                            {"uid", record.uid()},       {"host", record.host()},
                            {"action", record.action()}, {"where", record.where()},
                            {"info", record.info()}};
  PrintLine(R"({"transaction":)", Dump(transaction), "}");
  return absl::OkStatus();
}

}  // namespace

absl::Status DumpArchive(const std::string& path) {
  WEFT_RETURN_IF_ERROR(DumpJobs(path));
  WEFT_ASSIGN_OR_RETURN(const auto database, Database::Open(path, Database::Access::kRead));
  WEFT_RETURN_IF_ERROR(
      database->Query("SELECT id, bytes FROM submissions, contents WHERE hash = script ORDER BY id",
                      {}, DumpScript));
  WEFT_RETURN_IF_ERROR(
      database->Query("SELECT outage FROM outages ORDER BY end_time", {}, DumpNodeEvent));
  return database->Query("SELECT record FROM audit ORDER BY time", {}, DumpTransaction);
}

}  // namespace weft
