#include "cli/weft/admin/key_manual.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "config/account_keys.h"
#include "config/gres_lines.h"
#include "config/keys/cluster_keys.h"
#include "config/keys/node_keys.h"
#include "config/keys/passive_keys.h"
#include "config/node_lines.h"
#include "config/partition_lines.h"
#include "config/reservation_keys.h"
#include "config/topology_lines.h"
#include "config/unread_files.h"
#include "model/compatibility.h"

namespace weft {
namespace {

std::string Names(Text names) {
  std::vector<Text> each = absl::StrSplit(names, ' ', absl::SkipEmpty());
  std::ranges::sort(each);
  return absl::StrCat("`", absl::StrJoin(each, "` `"), "`");
}

// One cell for each row of the table of interfaces. The binding fails to compile if a member is
// added.
std::vector<std::pair<Text, std::string>> InterfaceCells(const Interface& interface) {
  const auto& [release, version, names_weft, json_version, gres_prefix, shows_requested_tres,
               counts_cpus, steps_take_cpus, marks_planned, full_columns, memory_by_task,
               always_expands, confirms_as_slurm, lists_changes, config_as_typed, factor_is_safe,
               reads_foreign, evens_out, names_signal, all_node_states, later_fields,
               prefer_replaces_constraint, protects_what_is_in_use, shows_stop_signal,
               kill_to_script_is_signal, terminates_on_bad_exit, node_list_keeps_count,
               names_step_canceller, limits_tasks_by_socket, names_salloc_after_command,
               salloc_names_ready_nodes, refuses_oversized_jobs, defaults_to_multifactor,
               refuses_unused_ranks] = interface;
  return {
      {"`SlurmCompatibility=`", std::string(release)},
      {"`--version`", absl::StrCat("`slurm ", version, names_weft ? " (Weft ...)`" : "`")},
      {"`--json` without a version", absl::StrCat("v0.0.", json_version)},
      {"GPUs in listings, and for `job_submit.lua`", absl::StrCat("`", gres_prefix, "gpu:1`")},
      {"`scontrol show job`", shows_requested_tres ? "`ReqTRES=` and `AllocTRES=`" : "`TRES=`"},
      {"`TresPerTask` and `SLURM_TRES_PER_TASK`", counts_cpus ? "CPUs and GPUs" : "Only GPUs"},
      {"The job's `--cpus-per-task`, for `srun`",
       steps_take_cpus ? "As if typed, and so as `--exact`; `mpirun` passes `--external-launcher`"
                       : "Inherited, without `--exact`"},
      {"A node with a planned start, in `sinfo`",
       marks_planned ? "`mix-` or `plnd`" : "Not marked"},
      {"`sacct --long` and `sstat`",
       full_columns ? "All of Slurm's columns" : "Only those for CPU time and memory"},
      {"`MaxRSS` of a step with several tasks",
       memory_by_task ? "The largest task's" : "That of all its tasks on one node"},
      {"`%j` in `sacct`'s `StdOut`",
       always_expands ? "Filled in" : "Filled in with `--expand-patterns`"},
      {"`sacctmgr`'s confirmations",
       confirms_as_slurm ? "Under Slurm's headings" : "One line for each change"},
      {"`scontrol reconfigure` lists the changes", lists_changes ? "Always" : "Only on a terminal"},
      {"Values in `scontrol show config`", config_as_typed ? "As typed" : "As Slurm spells them"},
      {"A QOS's `UsageFactor` counts for the time that a job has left",
       factor_is_safe ? "Always" : "Only with `UsageFactorSafe`"},
      {"`#PBS` and `#BSUB` lines beside `#SBATCH` lines",
       reads_foreign ? "Read, and they win" : "Ignored, with a warning"},
      {"`--ntasks=6 --nodes=3 --ntasks-per-node=4`",
       evens_out ? "2, 2 and 2 tasks" : "4, 1 and 1 tasks"},
      {"The reason of a job that a signal has killed",
       names_signal ? "`RaisedSignal:9(Killed)`" : "`NonZeroExitCode`"},
      {"A node that is set to `FAIL`, holds only suspended jobs, is in maintenance, or is `FUTURE` "
       "in `slurm.conf`",
       all_node_states ? "`FAIL`, `MIXED`, `MAINTENANCE+RESERVED`, and `FUTURE`"
                       : "`DRAIN`, `IDLE`, `MAINTENANCE`, and `DOWN`"},
      {"Fields of `scontrol show`, `sinfo --long` and `sacctmgr show`",
       later_fields ? "With later ones, such as `Scheduler` and `RESERVATION`" : "Without them"},
      {"A `--prefer` that the nodes of `--constraint` lack",
       prefer_replaces_constraint ? "Tried first, in place of the constraint"
                                  : "No effect, unless it has brackets or counts"},
      {"Deleting a user's default account, or a reservation that jobs wait for",
       protects_what_is_in_use ? "Refused" : "Allowed"},
      {"`ExitCode` of a cancelled job, in `scontrol` and `squeue`",
       shows_stop_signal ? "`0:15`" : "`0:0`"},
      {"The state after `scancel --batch --signal=KILL`",
       kill_to_script_is_signal ? "`FAILED`" : "`CANCELLED`"},
      {"What `srun --kill-on-bad-exit` sends the other tasks",
       terminates_on_bad_exit ? "`SIGTERM`, and `SIGKILL` after `KillWait`" : "`SIGKILL`"},
      {"`srun --nodelist=n2` in a job of two nodes",
       node_list_keeps_count ? "Runs on both, unless `-N` or `-n` says less" : "Runs on `n2`"},
      {"The state of a step that scancel has named, in `sacct`",
       names_step_canceller ? "`CANCELLED by UID`" : "`CANCELLED`"},
      {"`--ntasks=4 --ntasks-per-socket=1 --exclusive`, with two sockets a node",
       limits_tasks_by_socket ? "Two nodes" : "One node, if it has the CPUs"},
      {"The name of the job of `salloc make`",
       names_salloc_after_command ? "`make`" : "`interactive`"},
      {"`salloc` says `Nodes n1 are ready for job`", salloc_names_ready_nodes ? "Yes" : "No"},
      {"A job that needs more nodes or CPUs than its partition has",
       refuses_oversized_jobs ? "Refused, unless it is held"
                              : "Waits, unless `EnforcePartLimits` is set"},
      {"The default of `PriorityType`", defaults_to_multifactor
                                            ? "`priority/multifactor`"
                                            : "`priority/basic`, unless a weight is set"},
      {"A rank in a `--multi-prog` file that the step does not have",
       refuses_unused_ranks ? "Refused" : "Skipped"},
  };
}

std::string InterfaceManual() {
  std::string text = "\n## The two interfaces\n\n";
  const size_t rows = InterfaceCells(kInterfaces.front()).size();
  for (size_t row = 0; row < rows; ++row) {
    absl::StrAppend(&text, "| ", InterfaceCells(kInterfaces.front())[row].first, " |");
    for (const Interface& each : kInterfaces)
      absl::StrAppend(&text, " ", InterfaceCells(each)[row].second, " |");
    text += row == 0 ? "\n|---|---|---|\n" : "\n";
  }
  return text;
}

std::string HonouredRows(const KeyList& list) {
  const std::string all = absl::StrJoin(list.honoured, " ");
  std::vector<Text> wholly = absl::StrSplit(all, ' ', absl::SkipEmpty());
  std::string partly;
  for (const auto& [line_kind, names, limit] : PartlyHonouredKeyTable()) {
    if (line_kind != list.line_kind) continue;
    for (const Text name : absl::StrSplit(names, ' ')) std::erase(wholly, name);
    absl::StrAppend(&partly, "| ", Names(names), " | Partly honoured: ", limit, " |\n");
  }
  return absl::StrCat("| ", Names(absl::StrJoin(wholly, " ")), " | Honoured |\n", partly);
}

}  // namespace

std::string KeyManual() {
  KeyList accounts{"in accounts.conf and sacctmgr"};
  for (const AccountKey& key : AccountKeys()) accounts.honoured.push_back(key.names);
  std::string text = InterfaceManual();
  for (const KeyList& list :
       {ClusterKeys().List(), NodeKeyList(), PartitionKeyList(), GresKeyList(), CgroupKeyList(),
        TopologyKeyList(), accounts, ReservationKeyList()}) {
    absl::StrAppend(&text, "\n## Keys ", list.line_kind, "\n\n| Keys | In Weft |\n|---|---|\n",
                    HonouredRows(list));
    for (const PassiveKeys& keys : list.passive) {
      const Text verdict = keys.severity == Severity::kError     ? "Refused: "
                           : keys.severity == Severity::kWarning ? "No effect, with a warning: "
                                                                 : "Noted: ";
      absl::StrAppend(&text, "| ", Names(keys.names), " | ", verdict, keys.explanation, " |\n");
    }
  }
  text += "\n## Other files beside slurm.conf\n\n| Files | In Weft |\n|---|---|\n";
  for (const auto& [names, difference] : UnreadFileTable())
    absl::StrAppend(&text, "| ", Names(names), " | Not read, with a warning: ", difference, " |\n");
  return text;
}

}  // namespace weft
