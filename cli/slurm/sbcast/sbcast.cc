// sbcast: copies a file to the nodes of a job.

#include "absl/strings/str_split.h"
#include "cli/client/allocation.h"
#include "cli/commands.h"
#include "cli/slurm/sbcast/broadcast.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {
namespace {

// A heterogeneous job gets the file on the nodes of each component.
absl::Status SendToJob(Broadcast broadcast, bool verbose) {
  const auto [job_id, label] =
      std::pair<std::string, std::string>(absl::StrSplit(broadcast.job, absl::MaxSplits('.', 1)));
  Client client;
  WEFT_ASSIGN_OR_RETURN(const JobListing listing, LookUpJob(client, job_id));
  for (const JobView& view : listing.jobs) {
    const Job& job = view.job;
    if (!label.empty()) {
      const Step* step = job.attempt ? job.attempt->FindStep(Text(label)) : nullptr;
      if (step == nullptr)
        return Invalid("Invalid job id specified: job ", job.Label(), " has no running step ",
                       Printable(label));
      broadcast.nodes = StepHostList(job, *step);
    }
    broadcast.job = job.Label();
    if (verbose)
      Say(absl::StrCat("copying ", broadcast.source, " to ", broadcast.target, " in job ",
                       broadcast.job));
    WEFT_RETURN_IF_ERROR(Send(broadcast));
  }
  return absl::OkStatus();
}

}  // namespace

int Sbcast(const Words& words) {
  Broadcast broadcast{.job = GetVariable("SLURM_JOB_ID").value_or("")};
  bool verbose = false;
  bool is_outside_jobs = false;
  Words warnings;
  Options options = {
      {"jobid", 'j', "JOB[.STEP]", "The job, if it is not the current one; or only a step's nodes",
       SetText(broadcast.job)},
      {"nodelist", 'w', "HOSTS", "Only these of the job's nodes", SetText(broadcast.nodes)},
      {"force", 'f', "", "Replace a file that is there", SetFlag(broadcast.force), "FORCE"},
      {"preserve", 'p', "", "Keep the file's times, as well as its mode",
       SetFlag(broadcast.preserve_times), "PRESERVE"},
      {"verbose", 'v', "", "Say what is copied", SetFlag(verbose)},
      Noted("size", 's', "SIZE", "files are sent in pieces of a fixed size", warnings, "SIZE"),
      Noted("timeout", 't', "SECONDS", "a node is waited for as long as it may come back", warnings,
            "TIMEOUT"),
      Noted("treewidth fanout", 'F', "N", "each node gets the file from this host", warnings,
            "FANOUT"),
      {"no-allocation", 'Z', "", "Copy to the nodes of -w, outside your jobs (administrators only)",
       SetFlag(is_outside_jobs)},
  };
  std::ranges::move(LibraryOptions(broadcast, "exclude", warnings), std::back_inserter(options));
  AddHelp(options,
          {"[OPTION]... SOURCE DEST",
           "Copies a file to each node of a job, such as into its scratch space."},
          'h');
  if (const absl::Status status = ApplyVariables(options, "SBCAST_"); !status.ok())
    return FailUsage(status);
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  if (!operands.ok()) return FailUsage(operands.status());
  if (operands->size() != 2)
    return Fail(Invalid("Need two file names, have ", operands->size(), " names"));
  if (is_outside_jobs && broadcast.nodes.empty())
    return Fail(Invalid("--no-allocation needs --nodelist"));
  if (is_outside_jobs) broadcast.job.clear();
  if (broadcast.job.empty() && !is_outside_jobs)
    return Fail(Invalid("Need a job id to run this command: run it in a job, or give --jobid"));
  WarnOnTerminal(warnings);
  broadcast.source = operands->front();
  broadcast.target = AbsolutePath(
      operands->back() + (operands->back().ends_with('/') ? BaseName(broadcast.source) : ""));
  return ExitStatus(is_outside_jobs ? Send(broadcast) : SendToJob(broadcast, verbose));
}

}  // namespace weft
