#include "cli/options/job_options.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/hostlist.h"
#include "base/signal_names.h"
#include "base/text.h"
#include "cli/options/container_options.h"
#include "cli/options/distribution.h"
#include "cli/options/option_limits.h"
#include "cli/options/tres_values.h"
#include "cli/options/values.h"
#include "node/gpu_view.h"
#include "node/memory_binding.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {
namespace {

Action SetMemory(JobOptions& job, Text name, MemoryBasis basis) {
  return [&job, name, basis](Text value) {
    WEFT_ASSIGN_OR_RETURN(const Mib size, ParseSize(value));
    job.memory_options.push_back({name, {basis, size}, job.source});
    return absl::OkStatus();
  };
}

absl::Status SetTimeLimit(Text value, Duration& limit) {
  WEFT_ASSIGN_OR_RETURN(limit, ParseTimeLimit(value));
  if (limit == Duration()) limit = kUnlimited;
  return absl::OkStatus();
}

// "[[R][B]:]SIGNAL[@SECONDS]"
absl::Status SetWarningSignal(Text value, WarningSignal& signal) {
  constexpr uint32_t kDefaultLead = 60;
  constexpr uint32_t kLongestLead = 65'535;
  signal = {.lead = Duration(kDefaultLead)};
  if (const size_t colon = value.find(':'); colon != Text::npos) {
    const std::string flags = absl::AsciiStrToUpper(value.substr(0, colon));
    if (flags.find_first_not_of("BR") != std::string::npos)
      return Invalid(Quoted(flags), " is not B, R or both");
    signal.on_preemption = absl::StrContains(flags, 'R');
    signal.to_batch_shell = absl::StrContains(flags, 'B');
    value.remove_prefix(colon + 1);
  }
  const size_t at = value.find('@');
  WEFT_ASSIGN_OR_RETURN(signal.number, ParseSignal(value.substr(0, at)));
  if (at == Text::npos) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(const uint32_t lead, ParseCount(value.substr(at + 1), 0, kLongestLead));
  signal.lead = Duration(lead);
  return absl::OkStatus();
}

absl::Status SetHint(Text value, JobOptions& job) {
  for (const std::string& hint : SplitList(absl::AsciiStrToLower(value))) {
    if (hint == "multithread") {
      job.submission.request.threads_per_core = 0;
    } else if (hint == "nomultithread" || hint == "compute_bound" || hint == "memory_bound") {
      job.submission.request.threads_per_core = 1;
    } else {
      return Invalid(Quoted(hint),
                     " is not compute_bound, memory_bound, multithread or nomultithread");
    }
    if (hint == "memory_bound")
      job.submission.spec.warnings.emplace_back(
          "--hint=memory_bound gives one thread of each core, as nomultithread does");
  }
  return absl::OkStatus();
}

// "SOCKETS[:CORES[:THREADS]]", where '*' is any number. Of a range, only the minimum is used.
absl::Status SetNodeShape(Text value, ResourceRequest& request) {
  const std::vector<Text> parts = absl::StrSplit(value, absl::MaxSplits(':', 2));
  const std::array targets = {&request.sockets_per_node, &request.cores_per_socket,
                              &request.threads_per_core};
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto [least, most] =
        std::pair<Text, Text>(absl::StrSplit(parts[i], absl::MaxSplits('-', 1)));
    WEFT_ASSIGN_OR_RETURN(*targets.at(i), least == "*" ? 0 : ParseCount(least, 1));
    if (!most.empty()) WEFT_RETURN_IF_ERROR(ParseCount(most, *targets.at(i)).status());
  }
  return absl::OkStatus();
}

// A value that contains a slash is the path of a file of node names.
Action SetNodes(std::string& nodes) {
  return [&nodes](Text value) {
    return absl::StrContains(value, '/') ? ReadNodeFile(value, nodes) : SetText(nodes)(value);
  };
}

absl::Status SetMailType(Text value, JobSpec& spec) {
  const std::vector<std::string> known(kMailTypes.begin(), kMailTypes.end());
  std::vector<std::string> types = SplitList(spec.mail_type);
  bool any_known = false;
  for (const std::string& type : SplitList(absl::AsciiStrToUpper(value))) {
    if (std::ranges::find(known, type) == known.end()) {
      spec.warnings.push_back(
          absl::StrCat("--mail-type: ", Quoted(type), " is ignored", DidYouMean(type, known)));
      continue;
    }
    any_known = true;
    types.push_back(type);
    if (type == "NONE") types.clear();
  }
  spec.mail_type = absl::StrJoin(types, ",");
  return any_known ? absl::OkStatus()
                   : Invalid(Quoted(value), " is not among ", absl::StrJoin(known, ", "));
}

absl::Status SetExclusive(Text value, ResourceRequest& request) {
  if (value == "mcs") return absl::UnimplementedError("jobs have no security labels");
  request.exclusive_user = value == "user";
  request.exclusive_leaves = value == "topo";
  if (request.exclusive_user || request.exclusive_leaves)
    return SetFlag(request.exclusive, false)("");
  if (!value.empty() && value != "exclusive" && value != "oversubscribe")
    return Assign(ParseYesNo(value), request.exclusive);
  request.shares_cores = value == "oversubscribe";
  request.exclusive = !request.shares_cores;
  return absl::OkStatus();
}

absl::Status SetNice(Text value, int32_t& nice) {
  constexpr int64_t kMost = 2'147'483'645;
  WEFT_ASSIGN_OR_RETURN(const int64_t number,
                        ParseInteger(value.empty() ? "100" : value, -kMost, kMost));
  nice = static_cast<int32_t>(number);
  return absl::OkStatus();
}

absl::Status SetOpenMode(Text value, JobSpec& spec) {
  spec.append_output = absl::StartsWithIgnoreCase("append", value);
  const bool known = !value.empty() && (absl::StartsWithIgnoreCase("append", value) ||
                                        absl::StartsWithIgnoreCase("truncate", value));
  return known ? absl::OkStatus() : Invalid(Quoted(value), " is not append or truncate");
}

absl::Status SetGresFlags(Text value, ResourceRequest& request) {
  for (const std::string& flag : SplitList(absl::AsciiStrToLower(value))) {
    // Both say what holds anyway: a job's shards are of one GPU, and its tasks may open all its
    // GPUs.
    if (flag == "multiple-tasks-per-sharing" || flag == "allow-task-sharing") continue;
    if (flag != "enforce-binding" && flag != "disable-binding")
      return Invalid(Quoted(flag),
                     " is not enforce-binding, disable-binding, allow-task-sharing or "
                     "multiple-tasks-per-sharing");
    request.gres_binding =
        flag == "enforce-binding" ? GresBinding::kEnforce : GresBinding::kDisable;
  }
  return absl::OkStatus();
}

// Checks the value with `parse` but stores its text, which the node parses again.
template <typename Parser>
Action SetChecked(std::string& text, Parser parse) {
  return [&text, parse](Text value) {
    text = std::string(value);
    return parse(value).status();
  };
}

// "FACTOR[:MAX]"
absl::Status SetRetry(Text value, bool of_memory, Retry& retry) {
  const size_t colon = value.find(':');
  retry = {};
  if (!absl::SimpleAtod(value.substr(0, colon), &retry.factor) || !(retry.factor > 1))
    return Invalid(Quoted(value.substr(0, colon)), " is not a factor above 1");
  if (colon == Text::npos) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(const Mib size, of_memory ? ParseSize(value.substr(colon + 1)) : Mib());
  WEFT_ASSIGN_OR_RETURN(const Duration limit,
                        of_memory ? Duration() : ParseTimeLimit(value.substr(colon + 1)));
  retry.most = of_memory ? size.value() : limit.count();
  return absl::OkStatus();
}

// "COUNT[@TIME]"
absl::Status SetSwitches(Text value, ResourceRequest& request) {
  const size_t at = value.find('@');
  WEFT_ASSIGN_OR_RETURN(request.switches, ParseCount(value.substr(0, at)));
  return at == Text::npos ? absl::OkStatus()
                          : Assign(ParseExactTime(value.substr(at + 1)), request.switch_wait);
}

absl::Status SetStallTimeout(Text value, JobSpec& spec) {
  WEFT_ASSIGN_OR_RETURN(spec.stall_timeout, ParseExactTime(value));
  if (spec.stall_timeout >= kUnlimited) spec.stall_timeout = {};
  return absl::OkStatus();
}

Options ShapeOptions(JobOptions& job) {
  ResourceRequest& request = job.submission.request;
  return {
      {"partition", 'p', "NAMES", "Run in the first of these partitions that has room",
       SetList(request.partitions), "PARTITION"},
      {"time", 't', "TIME", "Limit: MINUTES, M:S, H:M:S, D-H, D-H:M or D-H:M:S",
       [&](Text v) { return SetTimeLimit(v, request.time_limit); }, "TIMELIMIT"},
      {"time-min", 0, "TIME", "Start with a limit as short as this, rather than wait",
       [&](Text v) { return Assign(ParseTimeLimit(v), request.least_time); }},
      {"nodes", 'N', "MIN[-MAX]", "Number of nodes, or the counts that suit, as in 1,2,4 or 2-8:2",
       [&](Text v) { return SetNodeRange(v, request); }},
      {"ntasks", 'n', "N", "Number of tasks", SetCount(request.tasks)},
      {"cpus-per-task", 'c', "N", "CPUs for each task", SetCount(request.cpus_per_task)},
      {"ntasks-per-node tasks-per-node", 0, "N", "Tasks on each node",
       SetCount(request.tasks_per_node)},
      {"ntasks-per-socket", 0, "N", "At most this many tasks on a socket",
       SetCount(request.tasks_per_socket)},
      {"ntasks-per-core", 0, "N", "At most this many tasks on a core",
       SetCount(request.tasks_per_core)},
      {"ntasks-per-gpu", 0, "N", "Tasks for each GPU", SetCount(request.tasks_per_gpu)},
      {"mincpus", 0, "N", "At least this many CPUs on each node",
       SetCount(request.min_cpus_per_node, 0)},
      {"sockets-per-node", 0, "N", "Only nodes with at least this many sockets",
       SetCount(request.sockets_per_node)},
      {"cores-per-socket", 0, "N", "Only nodes with at least this many cores in a socket",
       SetCount(request.cores_per_socket)},
      {"threads-per-core", 0, "N", "Use this many threads of each core",
       SetCount(request.threads_per_core), "THREADS_PER_CORE"},
      {"extra-node-info", 'B', "S[:C[:T]]",
       "Shorthand for --sockets-per-node, --cores-per-socket and --threads-per-core",
       [&](Text v) { return SetNodeShape(v, request); }},
      {"hint", 0, "HINT", "nomultithread uses one thread of each core",
       [&](Text v) { return SetHint(v, job); }, "SLURM_HINT HINT"},
      {"mem", 0, "SIZE", "Memory on each node, in MiB or with K, M, G or T; 0 is all",
       SetMemory(job, "--mem", MemoryBasis::kPerNode), "MEM_PER_NODE"},
      {"mem-per-cpu", 0, "SIZE", "Memory for each CPU",
       SetMemory(job, "--mem-per-cpu", MemoryBasis::kPerCpu), "MEM_PER_CPU"},
      {"mem-per-gpu", 0, "SIZE", "Memory for each GPU",
       SetMemory(job, "--mem-per-gpu", MemoryBasis::kPerGpu), "MEM_PER_GPU"},
      {"tmp", 0, "SIZE",
       "Scratch space on each node; if the site sets none up, the least TmpDisk of a node",
       [&](Text v) { return Assign(ParseSize(v), request.tmp_disk); }},
      {"gres", 0, "NAME[:TYPE][:N],...", "Generic resources on each node", SetText(request.gres),
       "GRES"},
      {"gpus", 'G', "[TYPE:]N,...", "GPUs in total", SetText(request.gpus), "GPUS"},
      {"gpus-per-node", 0, "[TYPE:]N,...", "GPUs on each node", SetText(request.gpus_per_node),
       "GPUS_PER_NODE"},
      {"gpus-per-socket", 0, "[TYPE:]N,...", "GPUs for each socket; needs --sockets-per-node",
       SetText(request.gpus_per_socket), "GPUS_PER_SOCKET"},
      {"gpus-per-task", 0, "[TYPE:]N,...", "GPUs for each task", SetText(request.gpus_per_task),
       "GPUS_PER_TASK"},
      {"cpus-per-gpu", 0, "N", "CPUs for each GPU", SetCount(request.cpus_per_gpu), "CPUS_PER_GPU"},
      Partly({"gres-flags", 0, "FLAG",
              "enforce-binding takes only cores on the GPUs' sockets; disable-binding takes any",
              [&](Text v) { return SetGresFlags(v, request); }, "GRES_FLAGS"},
             "one-task-per-sharing is refused, since a job's shards are of one GPU"),
      {"gpu-bind", 0, "TYPE",
       "Each task's GPUs: none, closest, single:N, per_task:N, map_gpu:LIST or mask_gpu:LIST",
       SetChecked(job.submission.spec.gpu_binding, ParseGpuBinding), "GPU_BIND"},
      {"mem-bind", 0, "TYPE",
       "Each task's NUMA nodes: none, local, rank, map_mem:LIST or mask_mem:LIST; prefer",
       SetChecked(job.submission.spec.memory_binding, ParseMemoryBinding), "MEM_BIND"},
      {"tres-per-task", 0, "cpu=N,gres/NAME[:TYPE]=N,license/NAME=N",
       "CPUs, generic resources and licences for each task",
       [&](Text v) { return SetTresPerTask(v, request); }, "TRES_PER_TASK"},
      {"tres-bind", 0, "gres/gpu:TYPE", "Like --gpu-bind; map:LIST and mask:LIST need no _gpu",
       [&](Text v) { return SetTresBinding(v, job.submission.spec); }, "TRES_BIND"},
      {"licenses", 'L', "NAME[:N],...",
       "Licences that the job needs; with '|' between them, any one", SetText(request.licenses)},
      {"constraint", 'C', "FEATURES", "Node features, with & | ( ) [ ] and *COUNT",
       SetText(request.constraint), "CONSTRAINT"},
      {"prefer", 0, "FEATURES", "Node features to prefer, if that does not delay the job",
       SetText(request.prefer)},
      {"nodelist", 'w', "HOSTS", "Nodes that the job must have", SetNodes(request.required_nodes)},
      {"nodefile", 'F', "FILE", "Like --nodelist, read from a file",
       [&](Text v) { return ReadNodeFile(v, request.required_nodes); }},
      {"exclude", 'x', "HOSTS", "Nodes that the job must not have",
       SetNodes(request.excluded_nodes)},
      {"exclusive", 0, "[WHO]",
       "Take whole nodes; with `user`, share them only with your own jobs; with `topo`, keep other "
       "jobs off their switches too",
       [&](Text v) { return SetExclusive(v, request); }, "EXCLUSIVE"},
      {"oversubscribe", 's', "",
       "Share cores with other jobs that allow it, where the partition allows it",
       [&](Text) { return SetExclusive("oversubscribe", request); }},
      {"overcommit", 'O', "", "Allow more tasks than CPUs", SetFlag(request.overcommit),
       "OVERCOMMIT"},
      {"contiguous", 0, "", "Take consecutive nodes", SetFlag(request.contiguous)},
      {"switches", 0, "N[@TIME]",
       "Wait, for at most TIME, for nodes on no more than N leaf switches",
       [&](Text v) { return SetSwitches(v, request); }, "REQ_SWITCH"},
      {"x-switch-wait", 0, "TIME", "",
       [&](Text v) { return Assign(ParseExactTime(v), request.switch_wait); }, "WAIT4SWITCH"},
      {"segment", 0, "N", "Take the nodes in groups of N, each within one block of the topology",
       SetCount(request.segment)},
      {"spread-job", 0, "", "Take as many nodes as the tasks can fill", SetFlag(request.spread),
       "SPREAD_JOB"},
      {"use-min-nodes", 0, "", "If --nodes is a range, take the fewest",
       SetFlag(request.use_min_nodes), "USE_MIN_NODES"},
      {"distribution", 'm', "METHOD",
       "How srun distributes tasks to nodes: block, cyclic, arbitrary or plane=SIZE; after colons, "
       "to "
       "sockets and cores",
       SetText(job.distribution), "DISTRIBUTION"},
  };
}

Options QueueOptions(JobOptions& job) {
  Submission& submission = job.submission;
  JobSpec& spec = submission.spec;
  Option clusters = ClustersOption(job.clusters);
  clusters.variable = "SLURM_CLUSTERS CLUSTERS";
  return {
      {"job-name", 'J', "NAME", "The job's name", SetText(spec.name), "JOB_NAME"},
      {"account", 'A', "NAME", "The account to charge", SetText(spec.account), "ACCOUNT"},
      {"qos", 'q', "NAMES", "The quality of service; of several, the best that can take the job",
       SetText(spec.qos), "QOS"},
      {"reservation", 0, "NAMES", "Run in the first of these reservations that has room",
       SetText(submission.request.reservation), "RESERVATION"},
      {"wckey", 0, "KEY", "The workload key to record", SetText(spec.wckey), "WCKEY"},
      {"comment", 0, "TEXT", "A comment to record", SetText(spec.comment)},
      {"extra", 0, "TEXT", "A text to record for the site's own tools", SetText(spec.extra)},
      {"chdir", 'D', "DIRECTORY", "The working directory", SetText(spec.work_dir)},
      {"dependency", 'd', "TYPE:ID[:ID]...",
       "after, afterany, afterok, afternotok, aftercorr or singleton",
       SetText(submission.dependency)},
      {"begin", 'b', "TIME", "Do not start before this time, as in 16:00, now+1hour or 2030-01-31",
       [&](Text v) { return Assign(ReadTime(v, Outlook::kFuture), submission.begin_time); }},
      {"deadline", 0, "TIME", "Give up once the job cannot end by then",
       [&](Text v) { return Assign(ReadTime(v, Outlook::kFuture), spec.deadline); }},
      {"no-kill", 'k', "[off]",
       "If a node fails, go on with the others; a batch script needs its own",
       [&](Text v) {
         spec.survives_node_failure =
             !absl::EqualsIgnoreCase(v, "off") && ParseYesNo(v).value_or(true);
         return absl::OkStatus();
       },
       "NO_KILL"},
      {"auto-resume", 0, "[0|1]",
       "If a node fails, keep the others, take a replacement, and run again",
       [&](Text v) {
         return Assign(ParseYesNo(v.empty() ? "1" : v), submission.request.auto_resume);
       },
       "AUTO_RESUME"},
      {"stall-timeout", 0, "TIME",
       "Stop, or with --auto-resume run again, after so long without output",
       [&](Text v) { return SetStallTimeout(v, spec); }, "STALL_TIMEOUT"},
      {"stall-file", 0, "FILE",
       "For --stall-timeout, a change to this file or directory counts as output",
       SetText(spec.stall_file)},
      {"oom-kill-step", 0, "[0|1]", "End a step as soon as one of its tasks runs out of memory",
       [&](Text v) { return Assign(ParseYesNo(v.empty() ? "1" : v), spec.ends_step_on_oom); },
       "OOM_KILL_STEP"},
      {"reboot", 0, "",
       "Take whole nodes, and reboot them before the job starts (administrators only)",
       SetFlag(spec.reboots_nodes)},
      {"resv-ports", 0, "[N]", "Give each step N ports of its own, in SLURM_STEP_RESV_PORTS",
       [&](Text v) {
         return Assign(v.empty() ? kPortsByTasks : ParseCount(v, 0, UINT16_MAX), spec.ports);
       },
       "RESV_PORTS"},
      {"hold", 'H', "", "Submit the job held, until `scontrol release`", SetFlag(submission.hold)},
      {"nice", 0, "[N]", "Lower the priority, by 100 if no number is given",
       [&](Text v) { return SetNice(v, submission.nice); }},
      {"priority", 0, "N", "Set the priority (operators and administrators only)",
       [&](Text v) {
         return Assign(absl::EqualsIgnoreCase(v, "TOP") ? UINT32_MAX : ParseCount(v, 1, UINT32_MAX),
                       submission.priority);
       }},
      {"signal", 0, "[BR:]SIGNAL[@SECONDS]",
       "Send a signal before the time limit; B: to the batch shell; R: before preemption too, "
       "which lets the job use a reservation with MaxStartDelay",
       [&](Text v) { return SetWarningSignal(v, spec.warning_signal); }, "SIGNAL"},
      {"export", 0, "[ALL,]NAME[=VALUE],...",
       "Variables to pass on: ALL (the default), NONE or a list", SetText(job.exports), "EXPORT"},
      {"propagate", 0, "[LIMITS]", "Which ulimits to pass on",
       [&](Text v) {
         return Assign(ParseLimitNames(v.empty() ? "ALL" : v), job.propagated_limits);
       }},
      {"mail-type", 0, "EVENTS", "Send mail at BEGIN, END, FAIL, REQUEUE, TIME_LIMIT and so on",
       [&](Text v) { return SetMailType(v, spec); }},
      {"mail-user", 0, "ADDRESS", "Where to send the mail", SetText(spec.mail_user)},
      std::move(clusters),
  };
}

// Slurm's options that Weft lacks: ignored with a warning if the job can do without them, and
// otherwise refused.
Options ForeignOptions(JobOptions& job) {
  Words& warnings = job.submission.spec.warnings;
  return {

      Noted("network", 0, "TYPE", "the network is not configured for jobs", warnings, "NETWORK"),
      Noted("cpu-freq", 0, "RANGE", "clock frequencies are left alone", warnings, "CPU_FREQ_REQ"),
      Noted("gpu-freq", 0, "RANGE", "clock frequencies are left alone", warnings, "GPU_FREQ"),
      Noted("acctg-freq", 0, "SECONDS",
            "usage is read from the cgroup, and the site sets how often GPUs are sampled", warnings,
            "ACCTG_FREQ"),
      Noted("profile", 0, "TYPE", "no profile is recorded", warnings, "PROFILE"),
      Noted("delay-boot", 0, "MINUTES", "no node is rebooted to change its features", warnings,
            "DELAY_BOOT"),
      Implied("wait-all-nodes", 0, "0|1"),
      Implied("stepmgr", 0),

      Unsupported("bb", 0, "SPEC", "there are no burst buffers", "BURST_BUFFER"),
      Unsupported("bbf", 0, "FILE", "there are no burst buffers"),

      Noted("core-spec", 'S', "N", "only slurm.conf sets cores aside for the system", warnings,
            "CORE_SPEC"),
      Noted("thread-spec", 0, "N", "only slurm.conf sets threads aside for the system", warnings,
            "THREAD_SPEC"),
      Unsupported("cluster-constraint", 0, "FEATURES", "there is one cluster"),
      Unsupported("mcs-label", 0, "LABEL", "jobs have no security labels"),
      Unsupported("power", 0, "FLAGS", "power is not managed", "POWER"),
      Unsupported("uid", 0, "USER", "a job runs as the user who submits it"),
      Unsupported("gid", 0, "GROUP", "a job has its submitter's group; see sg(1)"),
  };
}

}  // namespace

absl::Status ReadNodeFile(Text path, std::string& nodes) {
  WEFT_ASSIGN_OR_RETURN(const std::string text, ReadFile(std::string(path), kMaxListBytes));
  std::vector<Text> names;
  for (const Text line : SplitLines(text)) {
    for (const Text name : absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t"),
                                          absl::SkipEmpty())) {
      // "NAME*COUNT" repeats a name, for an arbitrary distribution.
      const size_t star = name.find('*');
      WEFT_ASSIGN_OR_RETURN(
          const uint32_t count,
          star == Text::npos ? 1
                             : WithContext(path, ParseCount(name.substr(star + 1), 1, kMaxHosts)));
      if (names.size() + count > kMaxHosts)
        return Invalid(path, " names over ", kMaxHosts, " hosts");
      names.insert(names.end(), count, name.substr(0, star));
    }
  }
  nodes = absl::StrJoin(names, ",");
  return names.empty() ? Invalid(path, " names no node") : absl::OkStatus();
}

void AddJobOptions(Options& options, JobOptions& job) {
  const auto container_options = [](JobOptions& each) {
    return ContainerOptions(each.submission.spec.container);
  };
  constexpr size_t kMostAdded = 160;  // Growing by steps would copy the table several times.
  options.reserve(options.size() + kMostAdded);
  for (const auto part : {ShapeOptions, QueueOptions, +container_options, ForeignOptions}) {
    for (Option& option : part(job)) {
      option.apply = [&job, name = FirstName(option), apply = std::move(option.apply)](Text value) {
        if (!job.source.empty()) job.written.insert(name);
        return apply(value);
      };
      options.push_back(std::move(option));
    }
  }
  MarkPartlyHonoured(options);
}

absl::Status ChooseMemory(JobOptions& job) {
  auto& given = job.memory_options;
  const auto written =
      std::ranges::find_if(given, [](const auto& option) { return !option.source.empty(); });
  if (written != given.end()) {
    const Text name = written->name;
    std::erase_if(
        given, [name](const auto& option) { return option.source.empty() && option.name != name; });
  }
  const auto describe = [](const JobOptions::MemoryOption& option) {
    return absl::StrCat(option.name, " is from ",
                        option.source.empty() ? "the environment" : option.source);
  };
  for (const JobOptions::MemoryOption& option : given) {
    if (option.name != given.front().name) {
      return Invalid("--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive. ",
                     describe(given.front()), ", and ", describe(option));
    }
    job.submission.request.memory = option.request;
  }
  return absl::OkStatus();
}

absl::Status FinishJobOptions(JobOptions& job) {
  WEFT_RETURN_IF_ERROR(ChooseMemory(job));
  WEFT_RETURN_IF_ERROR(SettleContradictions(job));
  WarnOfUnhonouredParts(job);
  JobSpec& spec = job.submission.spec;
  const ResourceRequest& request = job.submission.request;
  WEFT_ASSIGN_OR_RETURN(
      const TaskDistribution distribution,
      WithContext("Invalid --distribution specification", ReadDistribution(job.distribution)));
  if (!job.distribution.empty())
    job.added_variables.push_back("SLURM_DISTRIBUTION=" + job.distribution);
  if (distribution.plane_size > 0)
    job.added_variables.push_back(absl::StrCat("SLURM_DIST_PLANESIZE=", distribution.plane_size));
  if (request.tasks > 0 && request.min_nodes > request.tasks) {
    spec.warnings.push_back(absl::StrCat("can't run ", request.tasks, " processes on ",
                                         request.min_nodes, " nodes, setting nnodes to ",
                                         request.tasks));
  }

  spec.submit_dir = AbsolutePath(".");
  spec.work_dir = AbsolutePath(spec.work_dir);
  if (!spec.work_dir.starts_with('/')) return SystemError("getcwd failed");
  spec.submit_host = HostName();
  if (!spec.stall_file.empty() && spec.stall_timeout == Duration())
    return Invalid("--stall-file needs --stall-timeout");
  if (!spec.stall_file.empty() && !spec.stall_file.starts_with('/'))
    spec.stall_file = absl::StrCat(spec.work_dir, "/", spec.stall_file);
  return absl::OkStatus();
}

int FailJob(const absl::Status& status) {
  const int usual = Fail(status);
  const bool gave_up = absl::StrContains(status.message(), "Requested nodes are busy");
  const auto chosen =
      ParseCount(GetVariable(gave_up ? "SLURM_EXIT_IMMEDIATE" : "SLURM_EXIT_ERROR").value_or(""), 1,
                 UINT8_MAX);
  return chosen.ok() ? static_cast<int>(*chosen) : usual;
}

Options RetryOptions(JobSpec& spec) {
  return {{"retry-mem", 0, "FACTOR[:MAX]",
           "If the job runs out of memory, rerun it with FACTOR times as much, up to MAX",
           [&spec](Text v) { return SetRetry(v, true, spec.retry_memory); }, "RETRY_MEM"},
          {"retry-time", 0, "FACTOR[:MAX]",
           "If the job times out, rerun it with FACTOR times the time limit, up to MAX",
           [&spec](Text v) { return SetRetry(v, false, spec.retry_time); }, "RETRY_TIME"}};
}

Option X11Option(std::string& nodes) {
  const auto set = [&nodes](Text value) {
    nodes = value.empty() ? "all" : value == "batch" ? "first" : std::string(value);
    return nodes == "all" || nodes == "first" || nodes == "last"
               ? absl::OkStatus()
               : Invalid(Quoted(value), " is not all, first or last");
  };
  return {
      "x11", 0,    "[all|first|last]", "Let the tasks on these nodes open windows on your display",
      set,   "X11"};
}

Option OpenModeOption(JobSpec& spec) {
  return {"open-mode",
          0,
          "MODE",
          "Whether to append to or truncate the output files",
          [&spec](Text v) { return SetOpenMode(v, spec); },
          "OPEN_MODE"};
}

absl::Status WillRun(Client& client, const Submission& submission) {
  WEFT_ASSIGN_OR_RETURN(const Receipt receipt,
                        WithContext("allocation failure", client.WillRun(submission)));
  WarnOnTerminal(receipt.warnings);
  if (receipt.expected_start == kNoTime) {
    return Refused(
        "allocation failure: Required node not available (down, drained or reserved): no start "
        "time can be given",
        receipt.warnings.empty() ? "" : "; " + receipt.warnings.back());
  }
  Say(absl::StrCat("Job ", receipt.id.value(), " to start at ",
                   ShowTime(receipt.expected_start, "").text, " using ", receipt.cpus,
                   " processors on nodes ", receipt.nodes, " in partition ", receipt.partition));
  return absl::OkStatus();
}

}  // namespace weft
