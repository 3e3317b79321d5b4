#include "cli/weft/import/job_records.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <string_view>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "model/tres.h"

namespace weft {
namespace {

using SacctRow = SacctRecord::Row;

constexpr std::array<Text, SacctRecord::kColumns> kSacctColumns = {
    "JobIDRaw",     "JobID",      "UID",          "User",    "GID",       "Group",
    "Account",      "QOS",        "Partition",    "Submit",  "Eligible",  "Start",
    "End",          "ElapsedRaw", "TimelimitRaw", "State",   "ExitCode",  "DerivedExitCode",
    "Priority",     "NodeList",   "NTasks",       "ReqTRES", "AllocTRES", "MaxRSS",
    "UserCPU",      "SystemCPU",  "Reservation",  "WCKey",   "JobName",   "Comment",
    "AdminComment", "WorkDir"};

// The position of a column. A name that is not among them does not compile.
struct SacctColumn {
  // NOLINTNEXTLINE(google-explicit-constructor): a column is named by a literal.
  consteval SacctColumn(const char* name) {
    while (std::string_view(kSacctColumns.at(index).data()) != name) ++index;
  }
  size_t index = 0;
};

Text CellOf(const SacctRow& row, SacctColumn column) { return row.at(column.index); }

// Zero for an empty cell, and for words such as Unknown and None.
int64_t NumberIn(const SacctRow& row, SacctColumn column) {
  return ParseInteger(CellOf(row, column), 0, UnixSeconds(kNever)).value_or(0);
}
Time TimeIn(const SacctRow& row, SacctColumn column) {
  return FromUnixSeconds(NumberIn(row, column));
}
std::string TextIn(const SacctRow& row, SacctColumn column) {
  return std::string(CellOf(row, column));
}

// "MM:SS.mmm", "HH:MM:SS" or "D-HH:MM:SS"
int64_t CpuMicrosIn(const SacctRow& row, SacctColumn column) {
  const Text text = CellOf(row, column);
  const size_t dash = text.find('-');
  double seconds = 0;
  for (const Text part : absl::StrSplit(text.substr(dash + 1), ':')) {
    double value = 0;
    seconds = (seconds * 60) + (absl::SimpleAtod(part, &value) ? value : 0);
  }
  if (dash != Text::npos) seconds += 86400.0 * ParseCount(text.substr(0, dash)).value_or(0);
  // Slurm sometimes records a time that is far too large.
  return seconds >= 0 && seconds < 1e12 ? std::llround(seconds * 1e6) : 0;
}

// Reads "CODE:SIGNAL".
void SetExitCode(Text text, StepResult& result) {
  const std::pair<Text, Text> parts = absl::StrSplit(text, ':');
  result.exit_code = static_cast<int32_t>(ParseCount(parts.first).value_or(0));
  result.signal = static_cast<int32_t>(ParseCount(parts.second).value_or(0));
}

StepResult ResultIn(const SacctRow& row) {
  Text peak = CellOf(row, "MaxRSS");
  const int64_t unit = absl::ConsumeSuffix(&peak, "K") ? 1024 : 1;
  StepResult result{
      .out_of_memory = CellOf(row, "State") == "OUT_OF_MEMORY",
      .end_time = TimeIn(row, "End"),
      .peak_memory_bytes = unit * ParseInteger(peak, 0, kLargestSize.bytes()).value_or(0),
      .user_cpu_micros = CpuMicrosIn(row, "UserCPU"),
      .system_cpu_micros = CpuMicrosIn(row, "SystemCPU")};
  SetExitCode(CellOf(row, "ExitCode"), result);
  return result;
}

absl::StatusOr<JobState> EndStateIn(const SacctRow& row) {
  const Text text = CellOf(row, "State");
  const Text name = text.substr(0, text.find(' '));
  if (name == "BOOT_FAIL") return JobState::kNodeFail;
  if (name == "RESIZING") return JobState::kRequeued;
  WEFT_ASSIGN_OR_RETURN(const std::vector<JobState> states, ParseStates(name));
  if (states.size() == 1 && HasEnded(states.front())) return states.front();
  return Invalid(Quoted(text), " is not the state of a job that has ended");
}

struct SacctTres {
  Footprint amounts;
  std::vector<ResourceCount> licenses;
};

// Slurm counts a typed resource both with and without its type. A job lists it once.
void SubtractTypedGres(std::vector<ResourceCount>& gres) {
  for (ResourceCount& untyped : gres) {
    for (const ResourceCount& typed : gres) {
      if (untyped.type.empty() && !typed.type.empty() && typed.name == untyped.name)
        untyped.count -= typed.count;
    }
  }
  std::erase_if(gres, [](const ResourceCount& each) { return each.count <= 0; });
}

// Leaves out what is measured rather than allocated, such as energy.
absl::StatusOr<SacctTres> TresIn(const SacctRow& row, SacctColumn column) {
  SacctTres tres;
  Footprint& amounts = tres.amounts;
  for (const Text item : absl::StrSplit(CellOf(row, column), ',', absl::SkipEmpty())) {
    if (!ParseTresName(item.substr(0, item.find('='))).ok()) continue;
    WEFT_ASSIGN_OR_RETURN(const TresValues values, ParseTresCounts(item));
    for (const TresValue& each : values) {
      Text name = each.name;
      const auto count = static_cast<int64_t>(std::clamp(each.value, 0.0, 1e18));
      const auto small = static_cast<uint32_t>(std::min<int64_t>(count, kLargestCount));
      if (name == kCpuTres) amounts.cpus = small;
      if (name == kNodeTres) amounts.nodes = small;
      if (name == kMemoryTres) amounts.total_memory = Mib(count);
      if (name == kBillingTres) amounts.billing = each.value;
      if (absl::ConsumePrefix(&name, "license/")) {
        tres.licenses.push_back({std::string(name), "", count});
      } else if (absl::ConsumePrefix(&name, kGresPrefix)) {
        const std::pair<std::string, std::string> parts =
            absl::StrSplit(name, absl::MaxSplits(':', 1));
        amounts.gres.push_back({parts.first, parts.second, count});
      }
    }
  }
  SubtractTypedGres(amounts.gres);
  return tres;
}

// Slurm records only the totals of a job or a step, so they are spread evenly over its nodes.
int64_t PartOnNode(int64_t total, size_t node, size_t nodes) {
  const auto count = static_cast<int64_t>(nodes);
  return (total / count) + (std::cmp_less(node, total % count) ? 1 : 0);
}

absl::StatusOr<IndexSet> IndexRun(int64_t first, int64_t count) {
  if (count == 0) return IndexSet();
  return IndexSet::Parse(absl::StrCat(first, "-", first + count - 1));
}

// The same, where the first node's part is known, as it is from the batch step. Zero: not known.
int64_t PartOnNode(int64_t total, int64_t on_first, size_t node, size_t nodes) {
  if (nodes == 1 || on_first == 0 || on_first >= total) return PartOnNode(total, node, nodes);
  return node == 0 ? on_first : PartOnNode(total - on_first, node - 1, nodes - 1);
}

absl::StatusOr<Allocation> AllocationIn(const SacctRow& row, const SacctRow* script) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> names,
                        ExpandHostList(CellOf(row, "NodeList")));
  WEFT_ASSIGN_OR_RETURN(const SacctTres tres, TresIn(row, "AllocTRES"));
  SacctTres first;
  if (script != nullptr) WEFT_RETURN_IF_ERROR(Assign(TresIn(*script, "AllocTRES"), first));
  Allocation allocation{.partition = TextIn(row, "Partition"),
                        .licenses = tres.licenses,
                        .billing = tres.amounts.billing};
  for (size_t i = 0; i < names.size(); ++i) {
    NodeAllocation& node = allocation.nodes.emplace_back(NodeAllocation{names[i]});
    WEFT_ASSIGN_OR_RETURN(
        node.cpus, IndexRun(0, PartOnNode(tres.amounts.cpus, first.amounts.cpus, i, names.size())));
    node.tasks = node.usable_cpus = node.cpus.size();
    node.memory = Mib(PartOnNode(tres.amounts.total_memory.value(),
                                 first.amounts.total_memory.value(), i, names.size()));
    for (const auto& [name, type, total] : tres.amounts.gres) {
      if (const int64_t count = PartOnNode(total, i, names.size()); count > 0)
        node.gres.push_back({name, type, count});
    }
  }
  return allocation;
}

// A request that would get the same resources, which is what `weft sim` replays.
ResourceRequest RequestFor(const SacctRow& row, const SacctTres& asked, Duration time_limit) {
  const Footprint& amounts = asked.amounts;
  ResourceRequest request{.partitions = SplitList(CellOf(row, "Partition")),
                          .time_limit = time_limit,
                          .min_nodes = amounts.nodes,
                          .tasks = amounts.cpus,
                          .memory = amounts.memory,
                          .reservation = TextIn(row, "Reservation")};
  int64_t gpus = 0;
  for (const ResourceCount& gres : amounts.gres) gpus += gres.name == kGpu ? gres.count : 0;
  if (gpus > 0) request.gpus = absl::StrCat(gpus);
  request.licenses =
      absl::StrJoin(asked.licenses, ",", [](std::string* text, const ResourceCount& each) {
        absl::StrAppend(text, each.name, ":", each.count);
      });
  return request;
}

// Reads "12", "12_3", "12_[3-9%2]", or "12+1" for a component of a heterogeneous job.
absl::Status SetIds(const SacctRow& row, Job& job) {
  WEFT_ASSIGN_OR_RETURN(const uint32_t id, ParseCount(CellOf(row, "JobIDRaw"), 1, UINT32_MAX));
  job.id = JobId(id);
  const std::pair<Text, Text> parts = absl::StrSplit(CellOf(row, "JobID"), '_');
  if (parts.second.empty()) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(const uint32_t array_id, ParseCount(parts.first, 1, UINT32_MAX));
  job.array_id = JobId(array_id);
  const std::pair<Text, Text> tasks =
      absl::StrSplit(absl::StripSuffix(absl::StripPrefix(parts.second, "["), "]"), '%');
  job.array_throttle = ParseCount(tasks.second).value_or(0);
  return Assign(IndexSet::Parse(tasks.first), job.array_tasks);
}

JobSpec SpecIn(const SacctRow& row) {
  JobSpec spec{.name = TextIn(row, "JobName"),
               .account = TextIn(row, "Account"),
               .qos = TextIn(row, "QOS"),
               .wckey = std::string(absl::StripPrefix(CellOf(row, "WCKey"), "*")),
               .comment = TextIn(row, "Comment"),
               .work_dir = TextIn(row, "WorkDir")};
  // Slurm's record does not say where the output went.
  spec.output = "/dev/null";
  spec.requeue = false;
  spec.owner = {Uid(static_cast<uint32_t>(NumberIn(row, "UID"))),
                Gid(static_cast<uint32_t>(NumberIn(row, "GID"))), TextIn(row, "User"),
                TextIn(row, "Group")};
  spec.admin_comment = TextIn(row, "AdminComment");
  spec.imported = true;
  return spec;
}

// All of a job but its spec and its attempt.
absl::StatusOr<Job> JobIn(const SacctRow& row) {
  Job job;
  WEFT_RETURN_IF_ERROR(SetIds(row, job));
  WEFT_ASSIGN_OR_RETURN(job.state, EndStateIn(row));
  if (Text by = CellOf(row, "State"); absl::ConsumePrefix(&by, "CANCELLED by "))
    job.cancelled_by = Uid(ParseCount(by, 0, UINT32_MAX).value_or(0));
  // A job with UNLIMITED or Partition_Limit has no number.
  const std::chrono::minutes limit(NumberIn(row, "TimelimitRaw"));
  job.time_limit = limit.count() == 0 ? kUnlimited : std::min<Duration>(limit, kUnlimited);
  job.submit_time = TimeIn(row, "Submit");
  job.end_time = TimeIn(row, "End");
  job.accrue_time = TimeIn(row, "Eligible");
  job.begin_time = std::max(job.accrue_time, job.submit_time);
  if (job.accrue_time == kNoTime) job.hold = Hold::kByUser;

  WEFT_ASSIGN_OR_RETURN(SacctTres asked, TresIn(row, "ReqTRES"));
  Footprint& amounts = asked.amounts;
  amounts.tasks = amounts.cpus;
  if (amounts.total_memory > Mib())
    amounts.memory = {MemoryBasis::kPerNode,
                      Mib(DivideUp(amounts.total_memory.value(), std::max(amounts.nodes, 1U)))};
  job.requested = amounts;
  job.request = std::make_shared<ResourceRequest>(RequestFor(row, asked, job.time_limit));
  return job;
}

Text StepLabelIn(const SacctRow& row) {
  const Text id = CellOf(row, "JobIDRaw");
  const size_t point = id.find('.');
  return point == Text::npos ? Text() : id.substr(point + 1);
}

absl::StatusOr<Step> StepIn(const SacctRow& row, const std::map<Text, Slot>& slots, Time job_end) {
  Step step{.label = std::string(StepLabelIn(row)), .name = TextIn(row, "JobName")};
  // Slurm leaves a step as RUNNING if it never heard of its end.
  step.state = EndStateIn(row).value_or(JobState::kCancelled);
  step.start_time = TimeIn(row, "Start");
  step.result = ResultIn(row);
  if (step.result.end_time == kNoTime) step.result.end_time = job_end;
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> names,
                        ExpandHostList(CellOf(row, "NodeList")));
  WEFT_ASSIGN_OR_RETURN(const SacctTres tres, TresIn(row, "AllocTRES"));
  int64_t gpus = 0;
  for (const ResourceCount& gres : tres.amounts.gres) gpus += gres.name == kGpu ? gres.count : 0;
  int64_t rank = 0;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto slot = slots.find(names[i]);
    if (slot == slots.end()) return Invalid(names[i], " is not one of the job's nodes");
    StepNode& node = step.nodes.emplace_back(StepNode{slot->second});
    WEFT_ASSIGN_OR_RETURN(node.ranks,
                          IndexRun(rank, PartOnNode(NumberIn(row, "NTasks"), i, names.size())));
    WEFT_ASSIGN_OR_RETURN(node.cpus, IndexRun(0, PartOnNode(tres.amounts.cpus, i, names.size())));
    WEFT_ASSIGN_OR_RETURN(node.gpus, IndexRun(0, PartOnNode(gpus, i, names.size())));
    node.memory = Mib(PartOnNode(tres.amounts.total_memory.value(), i, names.size()));
    rank += node.ranks.size();
  }
  return step;
}

// A job is stored in one batch with all its steps, so their number has a limit.
void AddSteps(std::span<const SacctRow> rows, Attempt& attempt, SacctRecord::Converted& converted) {
  constexpr size_t kMostSteps = 2000;
  constexpr size_t kMostStepNodes = 50'000;
  std::map<Text, Slot> slots;
  for (const NodeAllocation& node : attempt.allocation->nodes)
    slots.emplace(node.node, static_cast<Slot>(slots.size()));
  std::vector<Step>& steps = converted.steps;
  size_t step_nodes = 0;
  for (const SacctRow& row : rows) {
    if (StepLabelIn(row) == "batch" || StepLabelIn(row) == "extern") continue;
    AddResult(attempt.steps_result, ResultIn(row));
    if (steps.size() >= kMostSteps || step_nodes >= kMostStepNodes) {
      converted.losses.emplace_back("the rows of steps beyond 2,000 steps or 50,000 nodes");
      continue;
    }
    absl::StatusOr<Step> step = StepIn(row, slots, converted.job.end_time);
    if (!step.ok()) {
      converted.losses.emplace_back("steps whose nodes or TRES are not the job's");
      continue;
    }
    step->id = ++attempt.last_step_id;
    step_nodes += step->nodes.size();
    steps.push_back(*std::move(step));
  }
  attempt.numbered_steps = attempt.last_step_id;
}

// `script` is the row of the batch step, or null.
absl::StatusOr<Attempt> AttemptIn(const SacctRow& row, const SacctRow* script) {
  Attempt attempt;
  WEFT_ASSIGN_OR_RETURN(Allocation allocation, AllocationIn(row, script));
  attempt.allocation = std::make_shared<Allocation>(std::move(allocation));
  attempt.phase = Phase::kEnded;
  attempt.script = ScriptState::kEnded;
  attempt.start_time = TimeIn(row, "Start");
  attempt.priority = static_cast<uint32_t>(NumberIn(row, "Priority"));
  attempt.suspended = std::max(
      TimeIn(row, "End") - attempt.start_time - Duration(NumberIn(row, "ElapsedRaw")), Duration());
  if (script != nullptr) attempt.result = ResultIn(*script);
  attempt.result.end_time = TimeIn(row, "End");
  // The signal with which Slurm stopped a script is shown only on the script's own row.
  attempt.result.stopped = CellOf(row, "ExitCode") == "0:0" &&
                           (attempt.result.signal != 0 || attempt.result.exit_code != 0);
  if (!attempt.result.stopped) SetExitCode(CellOf(row, "ExitCode"), attempt.result);
  return attempt;
}

bool HasStarted(const SacctRow& row) {
  const Text nodes = CellOf(row, "NodeList");
  return TimeIn(row, "Start") != kNoTime && !nodes.empty() && nodes != "None assigned";
}

}  // namespace

std::string SacctFormat() { return absl::StrJoin(kSacctColumns, ","); }

absl::StatusOr<std::vector<SacctRecord>> SacctRecord::Split(Text output, Text delimiter) {
  std::vector<SacctRecord> records;
  while (!output.empty()) {
    const Text line = output;
    Row row;
    for (Text& cell : row) {
      const size_t end = output.find(delimiter);
      if (end == Text::npos) break;
      cell = output.substr(0, end);
      output.remove_prefix(end + delimiter.size());
    }
    if (row.back().data() == nullptr || !absl::ConsumePrefix(&output, "\n"))
      return Invalid("sacct has printed a row that does not have ", kColumns,
                     " values: ", Quoted(line));
    if (StepLabelIn(row).empty()) records.emplace_back();
    if (!records.empty()) records.back().rows_.push_back(row);
  }
  return records;
}

Text SacctRecord::raw_id() const { return CellOf(rows_.front(), "JobIDRaw"); }
Time SacctRecord::submit_time() const { return TimeIn(rows_.front(), "Submit"); }
Time SacctRecord::start_time() const { return TimeIn(rows_.front(), "Start"); }
Time SacctRecord::end_time() const { return TimeIn(rows_.front(), "End"); }

absl::StatusOr<SacctRecord::Converted> SacctRecord::Convert() const {
  const Row& row = rows_.front();
  Converted converted;
  WEFT_ASSIGN_OR_RETURN(converted.job, JobIn(row));
  JobSpec spec = SpecIn(row);
  if (absl::StrContains(CellOf(row, "JobID"), '+'))
    converted.losses.emplace_back(
        "the link between a heterogeneous job's components, which are separate jobs now");
  if (CellOf(row, "State") == "BOOT_FAIL")
    converted.losses.emplace_back("the state BOOT_FAIL, which is NODE_FAIL now");
  if (CellOf(row, "State") == "RESIZING")
    converted.losses.emplace_back("the state RESIZING, which is REQUEUED now");
  if (HasStarted(row)) {
    const auto script = std::ranges::find(rows_, Text("batch"), StepLabelIn);
    spec.interactive = script == rows_.end();
    WEFT_ASSIGN_OR_RETURN(Attempt attempt, AttemptIn(row, spec.interactive ? nullptr : &*script));
    AddSteps(std::span(rows_).subspan(1), attempt, converted);
    SetExitCode(CellOf(row, "DerivedExitCode"), attempt.steps_result);
    converted.job.attempt = std::make_shared<const Attempt>(std::move(attempt));
  }
  converted.job.spec = std::make_shared<const JobSpec>(std::move(spec));
  return converted;
}

}  // namespace weft
