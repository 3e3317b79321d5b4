#include "tests/bench/stalls.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/bench/lab.h"
#include "tests/bench/timing.h"

namespace weft {
namespace {

// Ten partitions that overlap, and racks of 40 nodes with a feature each. Half have one more.
std::string Config(uint32_t nodes) {
  std::string text = "EnforcePartLimits=ANY\n";
  for (uint32_t first = 1; first <= nodes; first += 40)
    absl::StrAppend(&text, "NodeName=n[", first, "-", std::min(first + 39, nodes),
                    "] CPUs=16 RealMemory=64000 Features=a,r", first / 40,
                    first <= nodes / 2 ? ",half\n" : "\n");
  for (int partition = 0; partition < 10; ++partition)
    absl::StrAppend(&text, "PartitionName=p", partition, " Nodes=ALL",
                    partition == 0 ? " Default=YES\n" : "\n");
  return text;
}

class Bench {
 public:
  explicit Bench(uint32_t divisor)
      : divisor_(divisor),
        lab_(Config(kNodes / divisor), [](const StateFolder&) {}),
        agent_(lab_, "", launches_),
        own_(lab_.Connect()),
        other_(ConnectAsAnother()) {
    Submit(other_, Request(true));  // The first call of all also starts the controller's threads.
    std::cout << absl::StrFormat("%-70s %10s %10s\n", "Request", "Takes (ms)", "Waits (ms)");
  }

  // A shell script that leaves values for later ones in files. $N is the number of nodes, and
  // `part` divides a size.
  void Shell(const std::string& script) const {
    std::string output;
    const absl::Status status = RunProgram(
        {{"/bin/bash", "-ec",
          absl::StrCat("cd ", lab_.PathOf("."), "; N=", kNodes / divisor_,
                       "; part() { echo $(($1 / ", divisor_, ")); }; ", script)},
         {"SLURM_CONF=" + lab_.PathOf("slurm.conf"), "PATH=" + Lab::Program(":/usr/bin:/bin"),
          "SBATCH_OUTPUT=/dev/null"}},
        [] { return false; }, output);
    Check(status.ok(), absl::StrCat(script, ": ", status.message(), ": ", output));
  }

  // The other user submits a job every few milliseconds, until the request and the batches that
  // follow from it are over.
  void Measure(Text name, absl::FunctionRef<void()> request) {
    std::vector<double> waits;
    std::jthread bystander([&](const std::stop_token& stop) {
      for (int after = 0; after < 20; after += stop.stop_requested() ? 1 : 0) {
        waits.push_back(Millis([&] { Submit(other_, Request(true)); }));
        std::this_thread::sleep_for(std::chrono::milliseconds(12));  // Below the limit on floods.
      }
    });
    const double took = Millis(request);
    bystander = {};
    worst_ = std::max(worst_, Percentile(waits, 100));
    std::cout << absl::StrFormat("%-70s %10.0f %10.0f\n", name, took, Percentile(waits, 100))
              << std::flush;
    Shell(absl::StrCat("scancel -u ", kOtherUser));
  }
  void Measure(Text name, const std::string& script) {
    Measure(name, [&] { Shell(script); });
  }

  // As many jobs as one call may have. `edit` is given the number of each.
  void SubmitThousand(absl::FunctionRef<void(Submission&, uint32_t)> edit) {
    v1::SubmitRequests requests;
    for (uint32_t number = 0; number < 1000 / divisor_; ++number) {
      v1::SubmitRequest& request = *requests.add_requests() = Request(true);
      auto submission = Decode<Submission>(request.submission());
      edit(submission, number);
      *request.mutable_submission() = Encode(submission);
    }
    grpc::ClientContext context;
    v1::SubmitResults results;
    Check(own_.SubmitMany(&context, requests, &results));
    for (const v1::SubmitResult& result : results.results())
      Check(result.has_receipt(), result.error());
  }

  Stub& stub() { return own_; }
  uint32_t nodes() const { return kNodes / divisor_; }
  double worst() const { return worst_; }

 private:
  static constexpr uint32_t kNodes = 4000;
  static constexpr uid_t kOtherUser = 65534;

  std::shared_ptr<grpc::Channel> ConnectAsAnother() const {
    Check(geteuid() == 0 && chmod(lab_.PathOf(".").c_str(), 0755) == 0, "this scenario needs root");
    syscall(SYS_setresuid, -1, kOtherUser, -1);  // For this thread alone.
    std::shared_ptr<grpc::Channel> channel = lab_.Connect();
    syscall(SYS_setresuid, -1, 0, -1);
    return channel;
  }

  uint32_t divisor_;
  Lab lab_;
  std::atomic<int64_t> launches_;
  FakeAgent agent_;
  Stub own_;
  Stub other_;
  double worst_ = 0;
};

void QueuedSubmissions(Bench& bench) {
  bench.Measure("sbatch: the largest script and environment", [&bench] {
    v1::SubmitRequest request = Request(true);
    *request.mutable_payload() = Encode(
        Payload{std::string(kMaxScriptBytes, '#'), {{std::string(kMaxEnvironmentBytes - 1, 'V')}}});
    Submit(bench.stub(), request);
  });
  bench.Measure("sbatch: a million tasks, as two ranges that interleave",
                "sbatch -Q -H -J once -a 0-999998:2,1-999999:2 --wrap true");
  bench.Measure("sbatch: every node and partition, with a constraint of 2,000 choices",
                R"(sbatch -Q -H -J once -N $N -p $(echo p{0..9} | tr ' ' ,) \
                     -C "[a$(printf '|a%.0s' {1..1999})]" --wrap true)");
  bench.Measure("sbatch: a constraint whose 300 choices differ, which is refused",
                R"sh(! sbatch -H -C "[$(printf '(half|r%d)|' {1..299})a]" --wrap true)sh");
  bench.Measure(
      "sbatch: --exclude with 260,000 names",
      R"(sbatch -Q -H -J once -x $(printf "n[2-$N],%.0s" $(seq $((260000 / N))))n2 --wrap true)");
  bench.Measure("sbatch: half of the nodes and one more, contiguous, around a gap",
                "! sbatch -H --contiguous -N $((N / 2 + 1)) -x n$((N / 2)) --wrap true");
  bench.Measure("sbatch: refused in every partition, with advice",
                "! sbatch -H -N $N -c 16 --mem=1T -p $(echo p{0..9} | tr ' ' ,) --wrap true");
  bench.Measure("SubmitMany: 1,000 jobs, each of its own shape", [&bench] {
    bench.SubmitThousand([&bench](Submission& job, uint32_t number) {
      job.spec.name = "once";
      job.request.min_nodes = job.request.max_nodes = bench.nodes() - 1 - number;
      job.request.excluded_nodes = absl::StrCat("n", number + 1);
    });
  });
  bench.Shell("scancel -n once");
}

void ArraysAndDependencies(Bench& bench) {
  bench.Shell("sbatch --parsable -a 1-$(part 50000) --wrap true > ended; weft wait $(< ended)");
  bench.Measure(
      "sbatch: 10,000 terms, each an ended array of 50,000 tasks",
      R"(sbatch -Q -H -J once -d afterok$(printf ":$(< ended)%.0s" {1..10000}) --wrap true)");
  bench.Measure(
      "sbatch: 10,000 terms, each one of those tasks",
      R"(sbatch -Q -H -J once -d afterok$(seq -s '' -f ":$(< ended)_%.0f" $(part 10000)) --wrap true)");
  bench.Shell("sbatch --parsable -H -a 1-1000000 --wrap true > million");
  bench.Measure("scontrol hold: 10,000 listed tasks of a million",
                R"(scontrol uhold $(seq -f "$(< million)_%.0f" 1 3 $(part 30000)))");
  bench.Measure("scontrol update: their Dependency=, on the ended array",
                "scontrol update JobId=$(< million) Dependency=aftercorr:$(< ended)");
  bench.Measure("scancel: 10,000 other listed tasks",
                R"(scancel $(seq -f "$(< million)_%.0f" 500001 7 $((500000 + $(part 70000)))))");
  bench.Measure("scancel: the array", "scancel $(< million)");
  bench.Measure("scancel: 10,000 listed tasks that have ended",
                R"(scancel $(seq -f "$(< ended)_%.0f" $(part 10000)))");
  bench.Measure("scontrol requeuehold: the 50,000 ended tasks", "scontrol requeuehold $(< ended)");
  bench.Measure("scancel: those, by a filter", "scancel -t PD");

  const uint32_t first = Submit(bench.stub(), Request(true));
  for (int call = 0; call < 20; ++call) {
    bench.SubmitThousand([first](Submission& job, uint32_t) {
      job.dependency = absl::StrCat("afterok:", first);
      job.spec.kill_on_invalid_dependency = true;
    });
  }
  bench.Measure(
      "scancel: a job that takes 20,000 dependents with it",
      absl::StrCat("scancel ", first, "; while [[ $(squeue -h -u root) ]]; do sleep 0.2; done"));
}

void RunningJobs(Bench& bench) {
  const std::string running = "until [[ ! $(squeue -h -t PD -n long) ]]; do sleep 0.1; done";
  const std::string gone = "while [[ $(squeue -h -n long) ]]; do sleep 0.1; done";
  bench.Measure("sbatch: a job that starts on every node",
                "sbatch --parsable -J long -N $N -n $((N * 8)) --wrap true > wide; " + running);
  bench.Measure("CreateStep: on all of its CPUs", [&bench] {
    grpc::ClientContext listing;
    v1::JobListing jobs;
    bench.stub().ListJobs(&listing, Encode(JobQuery{.filter = {.names = {"long"}}}))->Read(&jobs);
    grpc::ClientContext context;
    v1::StepGrant grant;
    Check(bench.stub().CreateStep(
        &context, Encode(StepRequest{.job = JobId(jobs.jobs(0).job().id())}), &grant));
  });
  bench.Measure("scancel: that job", "scancel $(< wide); " + gone);
  bench.Measure("sbatch: 20,000 tasks that start at once",
                "sbatch -Q -J long --mem=1G -a 1-$(part 20000) --wrap true; " + running);
  bench.Measure("scontrol update: every node DOWN, with the longest reason",
                "scontrol update NodeName=ALL State=DOWN Reason=$(printf 'x%.0s' {1..4096})");
  bench.Shell("scancel -n long; scontrol update NodeName=ALL State=RESUME; " + gone);
}

// These classify every queued job anew, so they are measured beside a queue.
void Administration(Bench& bench) {
  for (int call = 0; call < 10; ++call) {
    bench.SubmitThousand([](Submission& job, uint32_t number) {
      job.hold = false;
      job.spec.name = "queued";
      job.request.time_limit = std::chrono::minutes(1 + (number % 100));
      job.begin_time = Now() + std::chrono::hours(1);
    });
  }
  bench.Measure("sbatch --test-only: a job of every node", "sbatch --test-only -N $N --wrap true");
  bench.Measure("weft why, squeue --start and sreport together",
                "weft why $(squeue -h -n queued -o %i | tail -1) & squeue --start & "
                "sreport cluster utilization start=now-1hours end=now+1hours & wait");
  bench.Measure("scontrol create reservation: every node, daily",
                "scontrol create reservation ReservationName=all Users=root Nodes=ALL "
                "StartTime=now+1days Duration=60 Flags=DAILY");
  bench.Shell("scontrol delete ReservationName=all");
  bench.Measure("weft lease: every node but one", "weft lease add n[2-$N] root");
  bench.Measure("weft lease: their return", "weft lease end n[2-$N]");
  bench.Measure("scontrol update: a partition", "scontrol update PartitionName=p0 MaxTime=1-0");
  bench.Measure("scontrol reconfigure", "scontrol reconfigure");
  bench.Measure("sacctmgr: add 11,000 accounts",
                "sacctmgr -i add account $(seq -s , -f a%.0f $(part 11000))");
  bench.Measure("sacctmgr: reset the usage of 5,000 of them",
                "sacctmgr -i modify account $(seq -s , -f a%.0f $(part 5000)) set RawUsage=0");
  bench.Measure("sacctmgr: delete 999 of them",
                "sacctmgr -i delete account $(seq -s , -f a%.0f $(part 999))");
}

}  // namespace

void Stalls(uint32_t divisor) {
  Bench bench(divisor);
  bench.Measure("None", "sleep 1");
  QueuedSubmissions(bench);
  ArraysAndDependencies(bench);
  RunningJobs(bench);
  Administration(bench);
  Show("The other user's longest wait (ms)", bench.worst());
}

}  // namespace weft
