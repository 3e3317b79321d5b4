#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/format/job_text.h"
#include "cli/format/json.h"
#include "cli/format/json_views.h"
#include "cli/format/node_text.h"
#include "os/users.h"

namespace weft {
namespace {

Json IfGiven(uint32_t count) { return count > 0 ? Json(count) : Json(); }
int64_t Seconds(Time time) { return time < kNever ? UnixSeconds(time) : 0; }
Json TaskOf(const Job& job) {
  return job.array_tasks.size() == 1 ? Json(job.array_tasks.front()) : Json();
}
// The time limit in minutes, or null.
Json LimitOf(const Job& job) {
  return job.time_limit < kUnlimited ? Json(DivideUp(job.time_limit.count(), 60)) : Json();
}

Json OneTres(Text name, int64_t count) {
  const size_t slash = name.find('/');
  return {{"type", std::string(name.substr(0, slash))},
          {"name", slash == Text::npos ? Json() : Json(std::string(name.substr(slash + 1)))},
          {"count", count}};
}

Json TresJson(const Tres& tres) {
  TresValues values = TresOf(tres.cpus, tres.memory, tres.nodes, tres.gres, tres.licenses);
  if (tres.billing > 0) AddTres(values, kBillingTres, static_cast<double>(tres.billing));
  Json list = Json::array();
  for (const auto& [name, count] : values)
    list.push_back(OneTres(name, static_cast<int64_t>(count)));
  return list;
}

Json TimesOf(const UsageRow& row) {
  const auto cpu = [](int64_t micros) {
    return Json{{"seconds", micros / 1'000'000}, {"microseconds", micros % 1'000'000}};
  };
  return {{"elapsed", row.elapsed.count()},
          {"start", Seconds(row.start)},
          {"end", Seconds(row.end)},
          {"user", cpu(row.usage.user_cpu_micros)},
          {"system", cpu(row.usage.system_cpu_micros)},
          {"total", cpu(row.usage.user_cpu_micros + row.usage.system_cpu_micros)}};
}

// Converts "STATUS:SIGNAL".
Json ExitOf(Text text) {
  const auto [code, signal] = std::pair<Text, Text>(absl::StrSplit(text, ':'));
  Json json = {{"status", signal != "0" ? "SIGNALED"
                          : code != "0" ? "ERROR"
                                        : "SUCCESS"},
               {"return_code", ParseCount(code).value_or(0)}};
  if (signal != "0") json["signal"]["signal_id"] = ParseCount(signal).value_or(0);
  return json;
}

// The status as wait(2) encodes it.
int64_t WaitStatus(const StepResult& result) { return (result.exit_code * 256) + result.signal; }

void AddHoldings(const Job& job, Json& json) {
  json["gres_detail"] = Json::array();
  Json& resources = json["job_resources"] = Json::object();
  if (!job.attempt) return;
  resources["nodes"] = NodeList(job);
  resources["allocated_cpus"] = HeldTres(job).cpus;
  resources["allocated_hosts"] = job.attempt->allocation->nodes.size();
  Json details = Json::array();
  for (const NodeAllocation& held : job.attempt->allocation->nodes) {
    resources["allocated_nodes"].push_back(
        {{"nodename", held.node}, {"memory_allocated", held.memory.value()}});
    if (!held.gres.empty()) details.push_back(ShowHeldGres(held.gres, nullptr));
  }
  json["gres_detail"] = std::move(details);
}

Json StepOf(const UsageRow& row) {
  Json json;
  json["step"]["job_id"] = row.job().id.value();
  json["step"]["id"] = ParseCount(row.step).ok() ? Json(*ParseCount(row.step)) : Json(row.step);
  json["step"]["name"] = row.name;
  json["state"] = row.state;
  json["exit_code"] = ExitOf(row.exit_code);
  json["nodes"]["count"] = row.tres.nodes;
  json["nodes"]["list"] = ExpandHostList(row.nodes).value_or(Words());
  json["nodes"]["range"] = row.nodes;
  json["tasks"]["count"] = row.tasks;
  json["time"] = TimesOf(row);
  json["tres"]["allocated"] = TresJson(row.tres);
  json["tres"]["requested"]["max"] =
      row.measured ? Json::array({OneTres(kMemoryTres, row.usage.peak_memory_bytes)})
                   : Json::array();
  return json;
}

}  // namespace

std::string JobJson(const JobView& view, const ClusterHeader& header) {
  const Job& job = view.job;
  const JobSpec& spec = *job.spec;
  const ResourceRequest& request = *job.request;
  const Tres tres = HeldTres(job);
  const MemoryRequest& memory = job.requested.memory;
  const auto memory_if = [&memory](MemoryBasis basis) {
    return memory.basis == basis ? Json(memory.size.value()) : Json();
  };
  const auto path = [&job](Stream stream) {
    return job.spec->interactive ? "" : StreamPath(job, stream);
  };
  Json json;
  json["job_id"] = job.id.value();
  json["name"] = spec.name;
  json["job_state"] = std::string(StateName(DisplayState(job)));
  json["state_reason"] = view.reason;
  json["account"] = spec.account;
  json["accrue_time"] = UnixSeconds(job.accrue_time);
  json["array_job_id"] = job.array_id.value();
  json["array_max_tasks"] = job.array_throttle;
  json["array_task_id"] = TaskOf(job);
  json["array_task_string"] = job.array_tasks.size() > 1 ? ArrayTasks(job) : "";
  json["batch_flag"] = !spec.interactive;
  json["batch_host"] = job.attempt ? job.attempt->allocation->nodes.front().node : "";
  json["billable_tres"] = tres.billing;
  json["cluster"] = header.name;
  json["command"] = spec.command;
  json["comment"] = spec.comment;
  json["admin_comment"] = spec.admin_comment;
  json["contiguous"] = request.contiguous;
  json["cores_per_socket"] = IfGiven(request.cores_per_socket);
  json["cpus"] = tres.cpus;
  json["cpus_per_task"] = IfGiven(request.cpus_per_task);
  json["current_working_directory"] = spec.work_dir;
  json["cpus_per_tres"] = CpusPerTres(header, job);
  json["deadline"] = UnixSeconds(spec.deadline);
  json["dependency"] = job.dependencies.ToString();
  json["derived_exit_code"] = WaitStatus(DerivedResult(job));
  json["eligible_time"] = UnixSeconds(EligibleTime(job));
  json["end_time"] = Seconds(EndTime(view, header.now));
  json["excluded_nodes"] = request.excluded_nodes;
  json["exit_code"] = job.attempt ? WaitStatus(job.attempt->result) : 0;
  json["features"] = request.constraint;
  json["group_id"] = spec.owner.gid.value();
  json["group_name"] = spec.owner.group;
  json["licenses"] = request.licenses;
  json["max_nodes"] = request.max_nodes;
  json["memory_per_cpu"] = memory_if(MemoryBasis::kPerCpu);
  json["memory_per_node"] = memory_if(MemoryBasis::kPerNode);
  json["memory_per_tres"] = MemoryPerTres(header, job);
  json["minimum_cpus_per_node"] = MinCpusPerNode(job);
  json["minimum_tmp_disk_per_node"] = request.tmp_disk.value();
  json["nice"] = job.nice;
  json["node_count"] = tres.nodes;
  json["nodes"] = NodeList(job);
  json["partition"] = job.Partitions();
  json["preempt_time"] = job.attempt ? UnixSeconds(job.attempt->preempt_time) : 0;
  json["prefer"] = request.prefer;
  json["priority"] = view.priority;
  json["qos"] = std::string(spec.Qos());
  json["requeue"] = !spec.interactive && spec.requeue.value_or(header.requeue);
  json["required_nodes"] = request.required_nodes;
  json["restart_cnt"] = job.restarts;
  json["resv_name"] = request.reservation;
  json["sockets_per_node"] = IfGiven(request.sockets_per_node);
  json["standard_error"] = path(Stream::kError);
  json["standard_input"] = path(Stream::kInput);
  json["standard_output"] = path(Stream::kOutput);
  json["start_time"] = Seconds(StartTime(view));
  json["submit_time"] = UnixSeconds(job.submit_time);
  json["suspend_time"] = job.attempt ? UnixSeconds(job.attempt->suspend_time) : 0;
  json["tasks"] = TaskCount(job);
  json["tasks_per_core"] = IfGiven(request.tasks_per_core);
  json["tasks_per_node"] = request.tasks_per_node;
  json["tasks_per_socket"] = IfGiven(request.tasks_per_socket);
  json["threads_per_core"] = IfGiven(request.threads_per_core);
  json["time_limit"] = LimitOf(job);
  json["tres_alloc_str"] = job.attempt ? ShowTres(tres, header) : "";
  json["tres_bind"] = TresBinding(header, job);
  json["tres_per_job"] = TresList(header, "", request.gpus);
  json["tres_per_node"] = TresPerNode(header, job);
  json["tres_per_socket"] = TresList(header, "", request.gpus_per_socket);
  json["tres_per_task"] = TresPerTask(header, job);
  json["tres_req_str"] = ShowTres(RequestedTres(job), header);
  json["user_id"] = spec.owner.uid.value();
  json["user_name"] = spec.owner.user;
  json["wckey"] = spec.wckey;
  AddHoldings(job, json);
  return Dump(json);
}

std::string StepJson(const UsageRow& step) { return Dump(StepOf(step)); }

std::string AccountingJson(const std::vector<UsageRow>& rows) {
  const UsageRow& row = rows.front();
  const Job& job = row.job();
  const JobSpec& spec = row.spec();
  Json json;
  json["job_id"] = job.id.value();
  json["name"] = spec.name;
  json["state"]["current"] = std::string(StateName(job.state));
  json["state"]["reason"] = row.view->reason;
  json["account"] = spec.account;
  json["allocation_nodes"] = job.attempt ? row.tres.nodes : 0;
  json["array"]["job_id"] = job.array_id.value();
  json["array"]["task"] = job.array_tasks.size() > 1 ? Json(ArrayTasks(job)) : Json();
  json["array"]["task_id"] = TaskOf(job);
  json["array"]["limits"]["max"]["running"]["tasks"] = job.array_throttle;
  json["association"] = {
      {"account", spec.account}, {"cluster", row.header->name}, {"user", spec.owner.user}};
  json["cluster"] = row.header->name;
  json["comment"]["job"] = spec.comment;
  json["comment"]["administrator"] = spec.admin_comment;
  json["constraints"] = job.request->constraint;
  json["exit_code"] = ExitOf(row.exit_code);
  json["derived_exit_code"] = ExitOf(DerivedExitCode(job));
  json["group"] = spec.owner.group;
  json["kill_request_user"] = job.cancelled_by ? Json(FindUser(*job.cancelled_by).name) : Json();
  json["nodes"] = row.nodes;
  json["partition"] = job.Partitions();
  json["priority"] = row.view->priority;
  json["qos"] = std::string(spec.Qos());
  json["required"]["CPUs"] = job.requested.cpus;
  json["required"]["memory"] = job.requested.total_memory.value();
  json["reservation"]["name"] = job.request->reservation;
  json["steps"] = Json::array();
  for (const UsageRow& step : std::span(rows).subspan(1)) json["steps"].push_back(StepOf(step));
  json["time"] = TimesOf(row);
  json["time"]["eligible"] = UnixSeconds(EligibleTime(job));
  json["time"]["limit"] = LimitOf(job);
  json["time"]["submission"] = UnixSeconds(job.submit_time);
  json["time"]["suspended"] = job.attempt ? job.attempt->suspended.count() : 0;
  json["tres"]["allocated"] = job.attempt ? TresJson(row.tres) : Json::array();
  json["tres"]["requested"] = TresJson(RequestedTres(job));
  json["user"] = spec.owner.user;
  json["wckey"]["wckey"] = spec.wckey;
  json["working_directory"] = spec.work_dir;
  return Dump(json);
}

}  // namespace weft
