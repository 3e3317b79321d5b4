// SlurmCompatibility: the release of Slurm whose forms Weft uses where releases differ.
#pragma once

#include <array>
#include <cstdint>

#include "base/status.h"

namespace weft {

// The values are those of weft.v1.Compatibility.
enum class Compatibility : uint8_t { k2205, k2411 };

// Everything that depends on the release. Code reads a member of this, and never tests which
// release is set. cli/weft/admin/key_manual.cc describes each member for the manual.
struct Interface {
  Text release;  // As slurm.conf spells it.
  Text version;  // The one that tools are told.
  bool version_names_weft;
  uint32_t json_version;  // The N of the schema v0.0.N that --json prints by default.
  Text gres_prefix;       // As in "gres:gpu:1".
  // scontrol shows ReqTRES and AllocTRES in place of TRES.
  bool shows_requested_tres;
  bool counts_cpus_as_tres_per_task;  // In TresPerTask and SLURM_TRES_PER_TASK.
  // srun takes the job's --cpus-per-task as if it were typed. The daemons of mpirun would then get
  // too few CPUs, so the job's variables make mpirun pass --external-launcher.
  bool steps_take_cpus_per_task;
  bool marks_planned_nodes;
  bool has_full_usage_columns;   // In `sacct --long` and sstat.
  bool measures_memory_by_task;  // MaxRSS is that of a task, and not of a step's part of a node.
  bool always_expands_patterns;  // In sacct's StdIn, StdOut and StdErr.
  bool confirms_as_slurm;        // sacctmgr says what it changes in Slurm's words, in any output.
  bool reconfigure_lists_changes;
  bool shows_config_as_typed;
  bool usage_factor_is_always_safe;
  // sbatch reads #PBS and #BSUB lines even in a script that has #SBATCH lines.
  bool always_reads_foreign_directives;
  // With --ntasks and --ntasks-per-node, the nodes get equal parts, and are not filled in turn.
  bool evens_out_capped_tasks;
  bool names_fatal_signal;  // The reason of a job that a signal has killed is RaisedSignal.
  // A node shows as FAIL, as MIXED under a suspended job, as RESERVED during maintenance, and as
  // FUTURE if slurm.conf says so.
  bool has_all_node_states;
  // Those that scontrol's lines and the default columns of sinfo and sacctmgr have gained.
  bool has_later_fields;
  // Otherwise a --prefer without brackets or counts only orders the nodes of --constraint.
  bool prefer_replaces_constraint;
  // A user's default account, and a reservation that jobs wait for, cannot be deleted.
  bool protects_what_is_in_use;
  // In scontrol and squeue, a job that was stopped has the ExitCode of its script.
  bool shows_stop_signal;
  // scancel --batch --signal=KILL kills the script, and so the job fails. Otherwise it cancels.
  bool kill_to_script_is_signal;
  // srun --kill-on-bad-exit sends SIGTERM, and SIGKILL only after KillWait.
  bool terminates_on_bad_exit;
  // In a job, srun --nodelist names nodes to include, and the job's count of nodes still applies.
  bool node_list_keeps_count;
  // sacct shows a step that scancel has named as "CANCELLED by UID".
  bool names_step_canceller;
  // --ntasks-per-socket limits a node's tasks. Otherwise it only spreads the job's CPUs.
  bool limits_tasks_by_socket;
  bool names_salloc_after_command;  // Otherwise its job is named "interactive".
  bool salloc_names_ready_nodes;
  // A job that needs more nodes or CPUs than its partition has is refused, unless it is held.
  bool refuses_oversized_jobs;
  bool defaults_to_multifactor;  // Otherwise PriorityType does so only if a weight is set.
  bool refuses_unused_ranks;     // Those of a --multi-prog file that the step does not have.
};

inline constexpr auto kInterfaces = std::to_array<Interface>({
    {.release = "22.05",
     .version = "22.05.8",
     .version_names_weft = true,
     .json_version = 38,
     .gres_prefix = "gres:",
     .shows_requested_tres = false,
     .counts_cpus_as_tres_per_task = false,
     .steps_take_cpus_per_task = false,
     .marks_planned_nodes = false,
     .has_full_usage_columns = false,
     .measures_memory_by_task = false,
     .always_expands_patterns = true,
     .confirms_as_slurm = false,
     .reconfigure_lists_changes = true,
     .shows_config_as_typed = true,
     .usage_factor_is_always_safe = true,
     .always_reads_foreign_directives = false,
     .evens_out_capped_tasks = false,
     .names_fatal_signal = false,
     .has_all_node_states = false,
     .has_later_fields = false,
     .prefer_replaces_constraint = false,
     .protects_what_is_in_use = false,
     .shows_stop_signal = false,
     .kill_to_script_is_signal = false,
     .terminates_on_bad_exit = false,
     .node_list_keeps_count = false,
     .names_step_canceller = false,
     .limits_tasks_by_socket = false,
     .names_salloc_after_command = true,
     .salloc_names_ready_nodes = false,
     .refuses_oversized_jobs = false,
     .defaults_to_multifactor = false,
     .refuses_unused_ranks = false},
    {.release = "24.11",
     .version = "24.11.5",
     .version_names_weft = false,
     .json_version = 42,
     .gres_prefix = "gres/",
     .shows_requested_tres = true,
     .counts_cpus_as_tres_per_task = true,
     .steps_take_cpus_per_task = true,
     .marks_planned_nodes = true,
     .has_full_usage_columns = true,
     .measures_memory_by_task = true,
     .always_expands_patterns = false,
     .confirms_as_slurm = true,
     .reconfigure_lists_changes = false,
     .shows_config_as_typed = false,
     .usage_factor_is_always_safe = false,
     .always_reads_foreign_directives = true,
     .evens_out_capped_tasks = true,
     .names_fatal_signal = true,
     .has_all_node_states = true,
     .has_later_fields = true,
     .prefer_replaces_constraint = true,
     .protects_what_is_in_use = true,
     .shows_stop_signal = true,
     .kill_to_script_is_signal = true,
     .terminates_on_bad_exit = true,
     .node_list_keeps_count = true,
     .names_step_canceller = true,
     .limits_tasks_by_socket = true,
     .names_salloc_after_command = false,
     .salloc_names_ready_nodes = true,
     .refuses_oversized_jobs = true,
     .defaults_to_multifactor = true,
     .refuses_unused_ranks = true},
});

// A value from a later release of Weft gets the latest interface that this one has.
constexpr const Interface& InterfaceOf(Compatibility release) {
  const auto index = static_cast<size_t>(release);
  return index < kInterfaces.size() ? kInterfaces.at(index) : kInterfaces.back();
}

}  // namespace weft
