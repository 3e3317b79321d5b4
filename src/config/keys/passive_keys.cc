#include "config/keys/passive_keys.h"

#include <array>

#include "absl/strings/ascii.h"
#include "config/keys/parameter_lists.h"

namespace weft {
namespace {

constexpr Severity kNote = Severity::kNote;
constexpr Severity kWarning = Severity::kWarning;

constexpr Text kAlwaysConfined =
    "jobs are confined to their cores, memory and devices even if task/cgroup is not listed";

void ReportTaskPlugin(const ConfigField& field) {
  if (absl::StrContains(absl::AsciiStrToLower(field.value()), "cgroup")) {
    field.Say(kNote, "not needed; every job is confined and measured by its cgroup");
  } else {
    field.Say(kWarning, kAlwaysConfined);
  }
}

void ReportOptions(const ConfigField& field) {
  ReportParameters(field, SplitList(field.value()), "Weft has no use for");
}

constexpr auto kPassiveClusterKeys = std::to_array<PassiveKeys>({
    {"AccountingStorageType AccountingStorageHost AccountingStorageBackupHost "
     "AccountingStorageLoc AccountingStorageParameters "
     "AccountingStoragePass AccountingStoragePort AccountingStorageUser AccountingStoreFlags "
     "AccountingStoreJobComment DefaultStorageHost DefaultStorageLoc DefaultStoragePass "
     "DefaultStoragePort DefaultStorageType DefaultStorageUser MaxDBDMsgs TrackWCKey",
     kNote, "not needed; the controller records every job in a database of its own"},
    {"AuthType AuthInfo CredType CryptoType HashPlugin TLSType "
     "TLSParameters CertmgrType CertmgrParameters CertgenType CertgenParameters "
     "JobCredentialPrivateKey JobCredentialPublicCertificate",
     kNote, "not needed; the kernel tells Weft who is calling"},
    {"ProctrackType JobAcctGatherType JobAcctGatherFrequency CoreSpecPlugin", kNote,
     "not needed; every job is confined and measured by its cgroup"},
    {"SchedulerPort SrunPortRange RoutePlugin "
     "TCPTimeout KeepAliveTime MessageTimeout EioTimeout EpilogMsgTime BatchStartTimeout",
     kNote, "no meaning in Weft, whose daemons talk gRPC on SlurmctldPort and SlurmdPort alone"},
    {"SlurmctldTimeout", kNote, "not needed; a standby takes over within seconds"},
    {"StateSaveLocation SlurmdSpoolDir SlurmctldPidFile SlurmdPidFile SlurmctldLogFile "
     "SlurmdLogFile SlurmSchedLogFile SlurmUser SlurmdUser",
     kNote, "not used; Weft's daemons keep their files in the folder that they are started with"},
    {"SlurmctldDebug SlurmdDebug SlurmctldSyslogDebug SlurmdSyslogDebug SlurmSchedLogLevel "
     "DebugFlags LogTimeFormat",
     kNote, "no meaning in Weft, whose daemons take --log-level; see also scontrol setdebug"},
    {"PurgeResvAfter PurgeSuspendAfter ArchiveResvs ArchiveSuspend", kNote,
     "no meaning in Weft, which keeps no records of past reservations or of suspensions"},
    {"ArchiveUsage", kWarning, "usage is not archived; the jobs of ArchiveJobs have it", "NO"},
    {"ArchiveJobEnv", kWarning, "environments are never archived, since they hold secrets", "NO"},
    {"ArchiveScript", kWarning, "no program is run; the controller writes the archive itself"},
    {"PluginDir LaunchType CliFilterParameters PrEpParameters DataParserParameters GetEnvTimeout "
     "GroupUpdateForce "
     "GroupUpdateTime BcastExclude BcastParameters HttpParserType UrlParserType MetricsParameters",
     kNote, "no meaning in Weft"},
    {"FastSchedule CacheGroups CheckpointType JobCheckpointDir SchedulerAuth SchedulerRootFilter "
     "Layouts MsgAggregationParams SallocDefaultCommand SbcastParameters ChosLoc DynAllocPort",
     kNote, "no meaning in Weft, nor in today's Slurm"},

    {"TaskPlugin", kWarning, kAlwaysConfined, "", ReportTaskPlugin},
    {"CommunicationParameters JobAcctGatherParams SlurmctldParameters SlurmdParameters "
     "TaskPluginParam",
     kWarning,
     "each option gets a warning that says what will differ, or only a note if it just tunes Slurm",
     "", ReportOptions},
    {"ReconfigFlags", kWarning,
     "scontrol reconfigure undoes every change that scontrol has made to a partition, including "
     "its State; put lasting changes in the file"},
    {"CompleteWait", kWarning, "jobs go on starting while others are completing", "0"},
    {"MaxJobId", kWarning, "job ids grow past it, and never begin again at FirstJobId"},

    {"TmpFS", kWarning,
     "a node's TmpDisk is not checked, and jobs' scratch space is set by ScratchDir", "/tmp"},
    {"AllowSpecResourcesUsage", kWarning,
     "no job gets the cores that are set aside, and --core-spec has no effect", "0 no"},
    {"MemLimitEnforce", kWarning, "a job's memory limit is always enforced", "1 yes"},

    {"AccountingStorageExternalHost", kWarning, "no job is reported to another database"},
    {"MetricsAuthUsers SlurmctldHttpAuthParameters SlurmdHttpAuthParameters", kNote,
     "no meaning in Weft, whose daemons serve no HTTP"},
    {"LicenseParameters", kWarning,
     "a licence of a server is asked for by its whole name, as in NAME@SERVER"},
    {"PowerAction", kWarning,
     "nodes are powered only by SuspendProgram, ResumeProgram and RebootProgram"},
    {"SlurmctldAddr", kWarning, "hosts call each SlurmctldHost in turn, and never this address"},
    {"MetricsType", kWarning,
     "the controller serves no metrics; weft web does, under its own names"},
    {"PrEpPlugins SlurmctldPlugstack", kWarning,
     "Slurm's plugins do not load; only the programs that the Prolog and Epilog keys name are run",
     "prep/script script"},
    {"PriorityParameters PrioritySiteFactorParameters PrioritySiteFactorPlugin "
     "FairShareDampeningFactor",
     kWarning,
     "it does not count; priority is the sum of the weighted factors, with Fair Tree for the "
     "shares",
     "1"},
    {"SchedulerTimeSlice", kWarning, "jobs never take turns on a core"},
    {"ResvProlog ResvEpilog "
     "SlurmctldPrimaryOnProg SlurmctldPrimaryOffProg",
     kWarning, "the program is not run"},
    {"PlugStackConfig", kWarning, "SPANK plugins do not load"},
    {"JobCompType", kWarning, "no completion log is written; sacct lists finished jobs",
     "jobcomp/none none"},
    {"JobCompHost JobCompLoc JobCompParams JobCompPass JobCompPassScript JobCompPort JobCompUser",
     kNote, "no meaning, since Weft writes no completion log"},
    {"AcctGatherEnergyType AcctGatherFilesystemType AcctGatherInterconnectType "
     "AcctGatherInfinibandType AcctGatherProfileType AcctGatherNodeFreq ExtSensorsType "
     "ExtSensorsFreq",
     kWarning, "only CPU time, memory and GPUs are measured",
     "0 none acct_gather_energy/none acct_gather_filesystem/none acct_gather_interconnect/none "
     "acct_gather_profile/none ext_sensors/none"},
    {"MaxTasksPerNode", kWarning,
     "a step may have as many tasks on a node as it has CPUs there, or 512 with --overcommit"},
    {"X11Parameters", kNote, "no meaning in Weft, which writes no Xauthority file on a node"},
    {"TopologyParam SwitchType SwitchParameters", kWarning,
     "of the network, only topology.conf or topology.yaml counts", "none switch/none"},
    {"PowerPlugin PowerParameters NodeFeaturesPlugins", kWarning,
     "a node's power is not capped, and no node is rebooted to change its features", "NONE"},
    {"CpuFreqDef CpuFreqGovernors GpuFreqDef", kWarning, "clock frequencies are left alone"},
    {"MaxBatchRequeue", kWarning,
     "a job that keeps failing to launch is requeued ever more slowly, but never held"},

    {"BurstBufferType BurstBufferParameters", kWarning, "no burst buffer is set up"},
    {"FederationParameters", kWarning, "the cluster joins no federation"},
    {"MCSPlugin MCSParameters", kWarning, "jobs of any users may share a node", "mcs/none"},
    {"UsePAM", kWarning, "jobs start without a PAM session", "0 no"},
    {"VSizeFactor", kWarning, "virtual memory is not limited", "0"},
    {"PropagatePrioProcess", kWarning, "jobs do not inherit their submitter's nice value", "0"},
});

constexpr auto kPartly = std::to_array<PartlyHonouredKeys>({
    {"in slurm.conf", "DependencyParameters LaunchParameters SchedulerParameters",
     "a few options are honoured, as [Configuration](../admin/configuration.md#keys) lists; any "
     "other that "
     "would change behaviour gets a warning"},
    {"in slurm.conf", "AuthAltParameters",
     "jwt_key, jwks and userclaimfield have no effect, with a warning, since the controller makes "
     "its own key"},
    {"in slurm.conf", "AccountingStorageEnforce",
     "wckeys, nojobs and nosteps have no effect, with a warning"},
    {"in slurm.conf", "HealthCheckNodeState", "CYCLE has no effect, with a warning"},
    {"in slurm.conf", "HealthCheckProgram",
     "a check that fails drains the node, where Slurm ignores its status"},
    {"in slurm.conf", "Prolog Epilog PrologSlurmctld EpilogSlurmctld",
     "the program gets only some of Slurm's variables, and is stopped after 600 seconds unless a "
     "time-out is set"},
    {"in slurm.conf", "JobContainerType NamespaceType",
     "jobs get a /dev/shm of their own, but job_container.conf is not read; a /tmp of their own "
     "needs ScratchDir"},

    {"in slurm.conf", "MaxJobCount",
     "jobs that have ended do not count, and the waiting tasks of an array count as one"},
    {"in slurm.conf", "PreemptMode", "GANG is accepted, but jobs are not time-sliced"},
    {"in slurm.conf", "PreemptParameters",
     "all but send_user_signal have no effect, with a warning"},
    {"in slurm.conf", "PriorityFlags",
     "NO_FAIR_TREE, DEPTH_OBLIVIOUS, CALCULATE_RUNNING and INCR_ONLY have no effect, with a "
     "warning"},
    {"in slurm.conf", "PriorityUsageResetPeriod", "NOW has no effect, with a warning"},
    {"in slurm.conf", "PrologFlags",
     "Alloc, Contain and X11 always hold, with pam_weft.so in place of pam_slurm_adopt; the rest "
     "have "
     "no effect, each with a warning"},
    {"in slurm.conf", "ReturnToService",
     "2 is the same as 1, which is also the default, where Slurm's is 0"},
    {"in slurm.conf", "SelectTypeParameters",
     "only the unit, Memory, CR_LLN and CR_ONE_TASK_PER_CORE count; the rest have no effect, with "
     "a "
     "warning"},

    {"in slurm.conf", "JobSubmitPlugins CliFilterPlugins",
     "only lua is honoured, as [The site's rules](../admin/rules.md) describes; any other plugin "
     "gets a warning"},
    {"in slurm.conf", "SlurmctldPort", "only the first port of a range is used"},
    {"in slurm.conf", "TopologyPlugin",
     "only topology/tree and topology/block are honoured; any other has no effect, with a warning"},
    {"for a node", "Boards",
     "boards only multiply SocketsPerBoard, and a node is shown as having one"},
    {"for a node", "Gres", "no_consume has no effect and mps is only counted, each with a warning"},
    {"for a node", "NodeAddr NodeHostname",
     "srun reaches the node by them, but commands accept only its NodeName"},
    {"for a node", "State",
     "a CLOUD node without power saving, and under 22.05 a FUTURE node, is listed, and is down "
     "until it is resumed"},
    {"for a partition", "OverSubscribe Shared",
     "jobs that share a core run at once, and never take turns"},

    {"for a reservation", "Flags",
     "MAGNETIC together with Groups takes a user's jobs only once they have submitted one since"},
});

}  // namespace

std::span<const PassiveKeys> PassiveClusterKeys() { return kPassiveClusterKeys; }
std::span<const PartlyHonouredKeys> PartlyHonouredKeyTable() { return kPartly; }

}  // namespace weft
