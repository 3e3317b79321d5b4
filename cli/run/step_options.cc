#include "cli/run/step_options.h"

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/run/allocation.h"
#include "node/cpu_binding.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {
namespace {

absl::Status SetBinding(Text value, v1::CpuBinding& binding) {
  binding.Clear();
  bool masks = false;
  for (std::string word : SplitList(absl::AsciiStrToLower(value))) {
    if (word.starts_with("map_cpu:") || word.starts_with("mask_cpu:")) {
      masks = word.starts_with("mask");
      binding.set_kind(v1::CpuBinding::LISTED);
      word.erase(0, word.find(':') + 1);
    }
    if (word == "q" || word == "quiet" || word == "v" || word == "verbose") {
      binding.set_verbose(word[0] == 'v');
    } else if (binding.kind() == v1::CpuBinding::LISTED) {
      WEFT_ASSIGN_OR_RETURN(const IndexSet cpus, masks ? ParseMask(word) : IndexSet::Parse(word));
      binding.add_listed(cpus.ToString());
    } else if (word == "no" || word == "none") {
      binding.set_kind(v1::CpuBinding::NONE);
    } else if (word == "rank" || absl::StripSuffix(word, "s") == "core" ||
               absl::StripSuffix(word, "s") == "thread") {
      binding.set_kind(v1::CpuBinding::EACH);
    } else if (absl::StripSuffix(word, "s") == "socket" || absl::StripSuffix(word, "s") == "ldom") {
      binding.set_kind(word[0] == 's' ? v1::CpuBinding::SOCKETS : v1::CpuBinding::DOMAINS);
    } else {
      return Invalid(Quoted(word),
                     " is not quiet, verbose, none, rank, cores, threads, sockets, ldoms, "
                     "map_cpu:LIST or mask_cpu:LIST");
    }
  }
  return absl::OkStatus();
}

absl::Status SetMpi(Text value, std::optional<std::string>& mpi) {
  if (value == "list") {
    PrintLine(
        "MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix\nspecific pmix plugin versions available: "
        "pmix_v4");
    Exit(0);
  }
  mpi = std::string(value);
  return value == "none" || value == "pmi2" || absl::StartsWith(value, "pmix")
             ? absl::OkStatus()
             : Invalid(Quoted(value), " is not none, pmi2 or pmix");
}

absl::StatusOr<v1::CpuBinding::Order> ReadOrder(Text word) {
  if (word.empty() || word == "*" || word == "block") return v1::CpuBinding::BLOCK;
  if (word == "cyclic" || word == "fcyclic")
    return word == "cyclic" ? v1::CpuBinding::CYCLIC : v1::CpuBinding::FULL_CYCLIC;
  return Invalid(Quoted(word), " is not block, cyclic or fcyclic");
}

// The list has a node for each task. A job of srun's own gets room for the most on each node.
absl::Status ReadTaskNodes(StepOptions& options) {
  ResourceRequest& request = options.job.submission.request;
  if (const auto file = GetVariable("SLURM_HOSTFILE"); file && request.required_nodes.empty())
    WEFT_RETURN_IF_ERROR(ReadNodeFile(*file, request.required_nodes));
  WEFT_ASSIGN_OR_RETURN(const Words hosts, ExpandHostList(request.required_nodes));
  if (hosts.empty())
    return Invalid(
        "arbitrary needs a node for each task, from --nodelist or the file SLURM_HOSTFILE");
  if (request.tasks == 0) request.tasks = static_cast<uint32_t>(hosts.size());
  std::map<Text, uint32_t> tasks;
  for (const std::string& host :
       std::span(hosts).first(std::min<size_t>(hosts.size(), request.tasks)))
    request.min_cpus_per_node =
        std::max(request.min_cpus_per_node,
                 ++tasks[host] * (request.overcommit ? 0 : std::max(request.cpus_per_task, 1U)));
  options.step.distribution = Distribution::kArbitrary;
  return absl::OkStatus();
}

// "NODES[:SOCKETS[:CORES]][,pack|nopack]"
absl::Status ReadDistribution(StepOptions& options) {
  const std::string lower = absl::AsciiStrToLower(options.job.distribution);
  Text text = lower;
  options.step.pack = !absl::ConsumeSuffix(&text, "nopack") && absl::ConsumeSuffix(&text, "pack");
  std::vector<Text> levels = absl::StrSplit(absl::StripSuffix(text, ","), absl::MaxSplits(':', 2));
  levels.resize(3);
  WEFT_ASSIGN_OR_RETURN(const auto over_sockets, ReadOrder(levels[1]));
  WEFT_ASSIGN_OR_RETURN(const auto over_cores, ReadOrder(levels[2]));
  options.binding.set_over_sockets(over_sockets);
  options.binding.set_over_cores(over_cores);
  Text method = levels[0];
  if (method == "arbitrary") return ReadTaskNodes(options);
  if (absl::ConsumePrefix(&method, "plane=")) {
    options.step.distribution = Distribution::kPlane;
    return Assign(ParseCount(method, 1), options.step.plane_size);
  }
  if (method == "cyclic") options.step.distribution = Distribution::kCyclic;
  if (method.empty() || method == "*" || method == "block" || method == "cyclic")
    return absl::OkStatus();
  return Invalid(Quoted(method), " is not block, cyclic, arbitrary or plane=SIZE");
}

Options OwnOptions(StepOptions& o) {
  const auto set_wait = [&o](Text value) {
    WEFT_ASSIGN_OR_RETURN(const uint32_t seconds, ParseCount(value));
    o.wait = Duration(seconds);
    return absl::OkStatus();
  };
  return {
      {"jobid", 0, "JOB", "Run in this job's allocation", SetText(o.job_id)},
      {"exact", 0, "", "Take only the tasks' own CPUs, and leave the rest to other steps",
       SetFlag(o.step.exact), "EXACT"},
      {"overlap", 0, "", "Share CPUs, memory and GPUs with other steps", SetFlag(o.step.overlap),
       "OVERLAP"},
      {"relative", 'r', "N", "Start from the job's Nth node", SetCount(o.step.first_node, 0)},
      ImmediateOption(o.immediate),
      {"input", 'i', "all|none|RANK|FILE", "Who gets standard input, or where it comes from",
       SetText(o.input), "STDINMODE"},
      {"output", 'o', "PATTERN", "A file for output; with %t, %n or %N there are several",
       SetText(o.output), "STDOUTMODE"},
      {"error", 'e', "PATTERN", "A separate file for errors", SetText(o.error), "STDERRMODE"},
      OpenModeOption(o.job.submission.spec),
      {"label", 'l', "", "Begin each line with its task's rank", SetFlag(o.label), "LABELIO"},
      {"unbuffered", 'u', "", "Pass output on as it is written, not by whole lines",
       SetFlag(o.unbuffered), "UNBUFFEREDIO"},
      {"pty", 0, "", "Give task 0 a terminal; the others' streams are /dev/null",
       SetFlag(o.terminal)},
      {"multi-prog", 0, "", "The program is a file of lines: RANKS COMMAND",
       SetFlag(o.multi_program)},
      {"cpu-bind cpu_bind", 0, "TYPE",
       "none, cores, threads, sockets, ldoms, map_cpu:LIST or mask_cpu:LIST; verbose",
       [&o](Text v) { return SetBinding(v, o.binding); }, "CPU_BIND"},
      {"mpi", 0, "TYPE", "none, pmi2 or pmix; several tasks get both by default",
       [&o](Text v) { return SetMpi(v, o.mpi); }, "MPI_TYPE"},
      {"kill-on-bad-exit", 'K', "[0|1]", "End the step when a task fails",
       [&o](Text v) { return Assign(ParseYesNo(v.empty() ? "1" : v), o.kill_on_bad_exit); },
       "KILL_BAD_EXIT"},
      {"wait", 'W', "SECONDS", "End the step so long after its first task ends", set_wait, "WAIT"},
      {"preserve-env", 'E', "", "Leave SLURM_NTASKS and SLURM_NNODES as the job has them",
       SetFlag(o.preserve_variables)},
      {"quit-on-interrupt", 0, "", "End the step at the first Ctrl-C",
       SetFlag(o.quit_on_interrupt)},
      {"disable-status", 'X', "", "Pass every Ctrl-C on to the tasks", SetFlag(o.pass_interrupts),
       "DISABLE_STATUS"},
      {"quiet", 'Q', "", "Print nothing but errors", SetFlag(o.quiet)},
      {"verbose", 'v', "", "Say where the step runs", SetFlag(o.verbose)},
      {"test-only", 0, "", "Say when the job would start, without running it",
       SetFlag(o.test_only)},
      {"interactive", 0, "", "", SetFlag(o.step.interactive)},
      // Open MPI's launcher starts its daemons so; they then divide the nodes themselves.
      {"external-launcher", 0, "", "", SetFlag(o.step.overlap)},
      {"whole", 0, "", "", SetFlag(o.step.exact, false)},
      Unsupported("bcast", 0, "[PATH]", "programs are run from a shared file system"),
      Unsupported("het-group", 0, "LIST", "there are no heterogeneous jobs"),
      Unsupported("no-allocate", 'Z', "", "every task runs in a job"),
      Unsupported("resv-ports", 0, "[N]", "no ports are reserved"),
      Unsupported("x11", 0, "[WHICH]", "X11 is not forwarded"),
      Unsupported("prolog", 0, "PROGRAM", "run it before srun"),
      Unsupported("epilog", 0, "PROGRAM", "run it after srun"),
      Unsupported("task-prolog", 0, "PROGRAM", "wrap the command in a script"),
      Unsupported("task-epilog", 0, "PROGRAM", "wrap the command in a script"),
  };
}

}  // namespace

absl::Status ReadStepOptions(const Words& words, StepOptions& options) {
  Options table = OwnOptions(options);
  AddJobOptions(table, options.job);
  AddHelp(table,
          {"[OPTION]... PROGRAM [ARGUMENT]...",
           "Runs tasks in parallel: as a step of the current job, whose counts are the defaults, "
           "or else in a job\nof its own."},
          'h');
  options.job_id = GetVariable("SLURM_JOB_ID").value_or(GetVariable("SLURM_JOBID").value_or(""));
  // Inside a job these variables describe it, and are not requests.
  for (Option& option : table) {
    for (const Text start : {"JOB_NAME", "MEM_PER", "GPUS", "CPUS_PER_GPU", "THREADS_PER_CORE"}) {
      if (!options.job_id.empty() && absl::StartsWith(option.variable, start)) option.variable = "";
    }
  }
  WEFT_RETURN_IF_ERROR(ApplyVariables(table, "SLURM_"));
  ResourceRequest& request = options.job.submission.request;
  WEFT_RETURN_IF_ERROR(ApplyVariables(
      {{"cpus-per-task", 0, "N", "", SetCount(request.cpus_per_task), "CPUS_PER_TASK"}}, "SRUN_"));
  options.job.source = "the command line";
  WEFT_ASSIGN_OR_RETURN(options.command, ApplyOptions(table, words, Operands::kEndOptions));
  if (options.command.empty()) return Invalid("No command given to execute");
  WEFT_RETURN_IF_ERROR(FinishJobOptions(options.job));
  return WithContext("Invalid --distribution specification", ReadDistribution(options));
}

}  // namespace weft
