#include "config/passive_keys.h"

#include <array>

namespace weft {
namespace {

constexpr Severity kNote = Severity::kNote;
constexpr Severity kWarning = Severity::kWarning;

constexpr auto kPassive = std::to_array<PassiveKeys>({
    {"AccountingStorageType AccountingStorageHost AccountingStorageBackupHost "
     "AccountingStorageExternalHost AccountingStorageLoc AccountingStorageParameters "
     "AccountingStoragePass AccountingStoragePort AccountingStorageUser AccountingStoreFlags "
     "AccountingStoreJobComment DefaultStorageHost DefaultStorageLoc DefaultStoragePass "
     "DefaultStoragePort DefaultStorageType DefaultStorageUser MaxDBDMsgs TrackWCKey",
     kNote, "not needed; the controller records every job in a database of its own"},
    {"AuthType AuthInfo AuthAltTypes AuthAltParameters CredType CryptoType HashPlugin TLSType "
     "TLSParameters CertmgrType CertmgrParameters CertgenType CertgenParameters "
     "JobCredentialPrivateKey JobCredentialPublicCertificate",
     kNote, "not needed; the kernel tells Weft who is calling"},
    {"ProctrackType TaskPlugin TaskPluginParam JobAcctGatherType JobAcctGatherFrequency "
     "JobAcctGatherParams CoreSpecPlugin MemLimitEnforce",
     kNote, "not needed; every job is confined and measured by its cgroup"},
    {"SlurmctldAddr SchedulerPort SrunPortRange TreeWidth CommunicationParameters RoutePlugin "
     "TCPTimeout KeepAliveTime MessageTimeout EioTimeout EpilogMsgTime BatchStartTimeout",
     kNote, "no meaning in Weft, whose daemons talk gRPC on SlurmctldPort and SlurmdPort alone"},
    {"SlurmctldTimeout", kNote, "not needed; a standby takes over within seconds"},
    {"StateSaveLocation SlurmdSpoolDir SlurmctldPidFile SlurmdPidFile SlurmctldLogFile "
     "SlurmdLogFile SlurmSchedLogFile SlurmUser SlurmdUser",
     kNote, "not used; Weft's daemons keep their files in the folder that they are started with"},
    {"SlurmctldDebug SlurmdDebug SlurmctldSyslogDebug SlurmdSyslogDebug SlurmSchedLogLevel "
     "DebugFlags LogTimeFormat",
     kNote, "no meaning in Weft, whose daemons take --log-level"},
    {"PluginDir LaunchType SlurmctldParameters SlurmdParameters SlurmctldPlugstack PrEpPlugins "
     "PrEpParameters DataParserParameters GetEnvTimeout GroupUpdateForce GroupUpdateTime "
     "CompleteWait MaxNodeCount MaxJobId ReconfigFlags BcastExclude BcastParameters "
     "ScronParameters HttpParserType UrlParserType MetricsType MetricsParameters TmpFS "
     "AllowSpecResourcesUsage",
     kNote, "no meaning in Weft"},
    {"FastSchedule CacheGroups CheckpointType JobCheckpointDir SchedulerAuth SchedulerRootFilter "
     "Layouts MsgAggregationParams SallocDefaultCommand SbcastParameters ChosLoc DynAllocPort",
     kNote, "no meaning in Weft, nor in today's Slurm"},

    {"PriorityParameters PrioritySiteFactorParameters PrioritySiteFactorPlugin "
     "FairShareDampeningFactor",
     kWarning,
     "it does not count; priority is the sum of the weighted factors, with Fair Tree for the "
     "shares",
     "1"},
    {"SchedulerTimeSlice", kWarning, "jobs never take turns on a core"},
    {"PrologSlurmctld EpilogSlurmctld TaskEpilog SrunProlog SrunEpilog ResvProlog ResvEpilog "
     "RebootProgram UnkillableStepProgram "
     "SlurmctldPrimaryOnProg SlurmctldPrimaryOffProg",
     kWarning, "the program is not run"},
    {"JobSubmitPlugins CliFilterPlugins PlugStackConfig", kWarning,
     "Slurm's plugins do not load, so jobs are queued as they were submitted"},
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
    {"MpiParams", kNote, "no meaning in Weft, which reserves no ports for MPI"},
    {"MaxTasksPerNode", kWarning,
     "a step may have as many tasks on a node as it has CPUs there, or 512 with --overcommit"},
    {"X11Parameters", kWarning, "X11 is not forwarded", "none"},
    {"TopologyParam SwitchType SwitchParameters", kWarning,
     "of the network, only the tree in topology.conf counts", "none switch/none"},
    {"SuspendProgram SuspendTime SuspendRate SuspendTimeout SuspendExcNodes SuspendExcParts "
     "SuspendExcStates ResumeProgram ResumeFailProgram ResumeRate ResumeTimeout PowerPlugin "
     "PowerParameters NodeFeaturesPlugins",
     kWarning, "nodes are never powered down, powered up or rebooted", "-1 INFINITE NONE"},
    {"CpuFreqDef CpuFreqGovernors GpuFreqDef", kWarning, "clock frequencies are left alone"},
    {"RequeueExit RequeueExitHold MaxBatchRequeue", kWarning,
     "no job is requeued or held for how it ended"},

    {"BurstBufferType BurstBufferParameters", kWarning, "no burst buffer is set up"},
    {"FederationParameters", kWarning, "the cluster joins no federation"},
    {"MCSPlugin MCSParameters", kWarning, "jobs of any users may share a node", "mcs/none"},
    {"UsePAM", kWarning, "jobs start without a PAM session", "0 no"},
    {"VSizeFactor", kWarning, "virtual memory is not limited", "0"},
    {"PropagatePrioProcess", kWarning, "jobs do not inherit their submitter's nice value", "0"},
});

}  // namespace

std::span<const PassiveKeys> PassiveClusterKeys() { return kPassive; }

}  // namespace weft
