#include "cli/client/client.h"

#include <sys/random.h>

#include <algorithm>
#include <array>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "cli/client/console.h"
#include "codec/controller.h"
#include "codec/listing.h"
#include "os/file.h"
#include "os/process.h"
#include "rpc/channel.h"
#include "rpc/origin.h"
#include "weft/v1/controller.grpc.pb.h"

namespace weft {
namespace {

using Stub = v1::Controller::Stub;
using Context = grpc::ClientContext;

enum class Repeat : uint8_t { kNever, kSafe, kForever };

// Begins with the time, so that the controller's index of keys grows at one end.
std::string NewIdempotencyKey() {
  std::array<uint64_t, 2> random{};
  if (getentropy(random.data(), sizeof random) != 0) return "";
  return absl::StrFormat("%09x%016x%016x", UnixSeconds(Now()), random[0], random[1]);
}

v1::Attendance MakeAttendance(JobId id, std::optional<JobState> state) {
  v1::Attendance request;
  request.set_job(id.value());
  request.set_state(static_cast<v1::JobState>(state.value_or(JobState::kPending)));
  request.set_until_end(!state);
  return request;
}

}  // namespace

class Client::Connection {
 public:
  explicit Connection(std::string socket_path) : socket_path_(std::move(socket_path)) {}

  absl::Status Call(Repeat repeat, absl::FunctionRef<grpc::Status(Stub&, Context&)> call) {
    // A controller that is restarting leaves its socket behind, or is about to make a new one.
    constexpr std::chrono::milliseconds kPatienceWithoutSocket(100);
    const auto began = std::chrono::steady_clock::now();
    absl::Status status;
    bool sent = false;
    bool told = false;
    WaitUntil(repeat == Repeat::kForever ? kUnlimited : patience_, [&] {
      status = Attempt(repeat, call, sent);
      if (absl::IsUnavailable(status) && repeat != Repeat::kForever &&
          std::chrono::steady_clock::now() - began > Duration(2) && !std::exchange(told, true))
        WarnOnTerminal({absl::StrCat("the controller is not responding; retrying for ",
                                     patience_.count(), " seconds")});
      return !absl::IsUnavailable(status) || (sent && repeat == Repeat::kNever) ||
             (!sent && !Exists(socket_path_) &&
              std::chrono::steady_clock::now() - began > kPatienceWithoutSocket);
    });
    constexpr Text kUnknown = "; the request may or may not have been carried out";
    if (absl::IsDeadlineExceeded(status))
      return {status.code(), absl::StrCat("Socket timed out on send/recv operation", kUnknown)};
    if (!absl::IsUnavailable(status)) return status;
    return absl::UnavailableError(
        absl::StrCat("Unable to contact slurm controller (connect failure): ", status.message(),
                     told ? absl::StrCat("; gave up after ", patience_.count(), " seconds") : "",
                     sent ? kUnknown : ""));
  }

  template <typename Request, typename Reply>
  absl::StatusOr<Reply> Ask(Repeat repeat,
                            grpc::Status (Stub::*method)(Context*, const Request&, Reply*),
                            const Request& request) {
    Reply reply;
    WEFT_RETURN_IF_ERROR(Call(repeat, [&](Stub& stub, Context& context) {
      return (stub.*method)(&context, request, &reply);
    }));
    return reply;
  }

  // Null until a call has connected.
  Stub* stub() const { return stub_.get(); }
  void set_anonymous() { anonymous_ = true; }
  void set_patience(Duration patience) { patience_ = patience; }

 private:
  absl::Status Attempt(Repeat repeat, absl::FunctionRef<grpc::Status(Stub&, Context&)> call,
                       bool& sent) {
    constexpr std::chrono::minutes kLongestCall(5);
    if (!stub_) {
      WEFT_ASSIGN_OR_RETURN(const auto channel, OpenChannel(socket_path_));
      stub_ = v1::Controller::NewStub(channel);
    }
    Context context;
    if (anonymous_) MakeAnonymous(context);
    if (repeat != Repeat::kForever)
      context.set_deadline(std::chrono::system_clock::now() + kLongestCall);
    absl::Status status = FromGrpc(call(*stub_, context));
    sent |= !absl::StartsWith(status.message(), kNotRelayed);
    // A controller that is shutting down cancels its calls.
    if (absl::IsCancelled(status)) status = absl::UnavailableError("the controller has stopped");
    if (absl::IsUnavailable(status)) stub_.reset();
    return status;
  }

  std::string socket_path_;
  Duration patience_{ParseCount(GetVariable("WEFT_PATIENCE").value_or("")).value_or(30)};
  std::unique_ptr<Stub> stub_;
  bool anonymous_ = false;
};

Client::Client() : Client(SocketBeside(ConfigPath())) {}
Client::Client(std::string socket_path)
    : connection_(std::make_unique<Connection>(std::move(socket_path))) {}
// Closing a channel takes longer than the call did, so that is left to the process's end.
Client::~Client() { std::ignore = connection_.release(); }

void Client::SetPatience(Duration patience) { connection_->set_patience(patience); }

void Client::BeAnonymous() { connection_->set_anonymous(); }

absl::StatusOr<Receipt> Client::Submit(Submission submission, const Payload& payload) {
  submission.idempotency_key = NewIdempotencyKey();
  v1::SubmitRequest request;
  *request.mutable_submission() = Encode(submission);
  *request.mutable_payload() = Encode(payload);
  const Repeat repeat = submission.idempotency_key.empty() ? Repeat::kNever : Repeat::kSafe;
  WEFT_ASSIGN_OR_RETURN(const v1::Receipt reply, connection_->Ask(repeat, &Stub::Submit, request));
  return Decode<Receipt>(reply);
}

absl::StatusOr<Receipt> Client::WillRun(const Submission& submission) {
  WEFT_ASSIGN_OR_RETURN(const v1::Receipt reply,
                        connection_->Ask(Repeat::kSafe, &Stub::Rehearse, Encode(submission)));
  return Decode<Receipt>(reply);
}

absl::StatusOr<std::vector<JobFault>> Client::ControlJobs(const JobControl& control) {
  const bool safe = control.action == JobAction::kHold || control.action == JobAction::kUserHold ||
                    control.action == JobAction::kRelease ||
                    control.action == JobAction::kComplete ||
                    (control.action == JobAction::kCancel && !control.filter.jobs.empty());
  WEFT_ASSIGN_OR_RETURN(
      const v1::JobFaults reply,
      connection_->Ask(safe ? Repeat::kSafe : Repeat::kNever, &Stub::ControlJobs, Encode(control)));
  std::vector<JobFault> faults;
  codec::Get(reply.faults(), faults);
  return faults;
}

absl::StatusOr<JobListing> Client::ListJobs(const JobQuery& query) {
  v1::JobQuery request = Encode(query);
  request.set_brief(true);
  JobListing listing;
  bool whole = true;
  WEFT_RETURN_IF_ERROR(connection_->Call(Repeat::kSafe, [&](Stub& stub, Context& context) {
    listing = {};
    ListingDecoder decoder;
    const auto reader = stub.ListJobs(&context, request);
    for (ReusedMessage<v1::JobListing> part; reader->Read(&*part); part.Reset()) {
      for (const v1::JobView& job : part->jobs())
        whole &= decoder.Decode(job, listing.jobs.emplace_back());
      listing.header = Decode<ClusterHeader>(part->header());
      listing.ids_known = part->ids_known();
    }
    return reader->Finish();
  }));
  if (!whole) return absl::DataLossError("the controller's answer has incomplete job records");
  return listing;
}

absl::StatusOr<std::vector<Explanation>> Client::ExplainJob(const JobRef& job) {
  WEFT_ASSIGN_OR_RETURN(const v1::Explanations reply,
                        connection_->Ask(Repeat::kSafe, &Stub::ExplainJob, Encode(job)));
  std::vector<Explanation> explanations;
  codec::Get(reply.jobs(), explanations);
  return explanations;
}

absl::Status Client::WatchJobs(WatchRequest request,
                               absl::FunctionRef<bool(const JobEvents&)> take) {
  return connection_->Call(request.follow ? Repeat::kForever : Repeat::kSafe,
                           [&](Stub& stub, Context& context) {
                             context.set_deadline(std::chrono::system_clock::time_point::max());
                             const auto reader = stub.WatchJobs(&context, Encode(request));
                             bool wanted = true;
                             for (v1::JobEvents part; reader->Read(&part);) {
                               request.after = part.cursor();
                               wanted = wanted && take(Decode<JobEvents>(part));
                               if (!wanted) context.TryCancel();
                             }
                             const grpc::Status status = reader->Finish();
                             return wanted ? status : grpc::Status::OK;
                           });
}

absl::Status Client::WaitJob(const JobRef& job) {
  return connection_->Ask(Repeat::kForever, &Stub::WaitJob, Encode(job)).status();
}

absl::Status Client::AttendJob(JobId id, std::optional<JobState> state) {
  return connection_->Ask(Repeat::kForever, &Stub::AttendJob, MakeAttendance(id, state)).status();
}

void Client::StayPresent(JobId id) {
  struct Call {
    Context context;
    grpc::CompletionQueue queue;
    std::unique_ptr<grpc::ClientAsyncResponseReader<v1::Empty>> reader;
    v1::Empty reply;
    grpc::Status status = grpc::Status::CANCELLED;
  };
  auto call = std::make_unique<Call>();
  if (Stub* stub = connection_->stub()) {
    call->reader =
        stub->AsyncAttendJob(&call->context, MakeAttendance(id, std::nullopt), &call->queue);
    call->reader->Finish(&call->reply, &call->status, call.get());
  }
  std::thread([id, call = std::move(call)] {
    void* tag = nullptr;
    bool finished = false;
    if (call->reader && call->queue.Next(&tag, &finished) && call->status.ok()) return;
    for (Client again; !again.AttendJob(id, std::nullopt).ok();)
      std::this_thread::sleep_for(Duration(1));
  }).detach();
}

absl::StatusOr<StepGrant> Client::CreateStep(StepRequest request) {
  request.idempotency_key = NewIdempotencyKey();
  WEFT_ASSIGN_OR_RETURN(const v1::StepGrant reply,
                        connection_->Ask(Repeat::kForever, &Stub::CreateStep, Encode(request)));
  return Decode<StepGrant>(reply);
}

absl::StatusOr<AccountListing> Client::ListAccounts() {
  WEFT_ASSIGN_OR_RETURN(const v1::AccountListing reply,
                        connection_->Ask(Repeat::kSafe, &Stub::ListAccounts, v1::Empty()));
  return Decode<AccountListing>(reply);
}

absl::StatusOr<UsageReport> Client::ReportUsage(const UsageQuery& query) {
  WEFT_ASSIGN_OR_RETURN(const v1::UsageReport reply,
                        connection_->Ask(Repeat::kSafe, &Stub::ReportUsage, Encode(query)));
  return Decode<UsageReport>(reply);
}

absl::StatusOr<std::string> Client::EditReservation(const ReservationEdit& edit) {
  WEFT_ASSIGN_OR_RETURN(const v1::Name reply,
                        connection_->Ask(Repeat::kNever, &Stub::EditReservation, Encode(edit)));
  return reply.name();
}

absl::Status Client::EditLease(const LeaseEdit& edit) {
  return connection_->Ask(Repeat::kNever, &Stub::EditLease, Encode(edit)).status();
}

absl::StatusOr<std::vector<std::string>> Client::PreviewConfig(const ConfigText& text) {
  WEFT_ASSIGN_OR_RETURN(const v1::Notices reply,
                        connection_->Ask(Repeat::kSafe, &Stub::PreviewConfig, Encode(text)));
  return std::vector<std::string>(reply.lines().begin(), reply.lines().end());
}

absl::Status Client::EditAccounts(const AccountEdit& edit) {
  return connection_->Ask(Repeat::kNever, &Stub::EditAccounts, Encode(edit)).status();
}

absl::StatusOr<std::string> Client::GetScript(const JobRef& job) {
  WEFT_ASSIGN_OR_RETURN(const v1::Script reply,
                        connection_->Ask(Repeat::kSafe, &Stub::GetScript, Encode(job)));
  return reply.text();
}

absl::StatusOr<ClusterView> Client::Describe() {
  WEFT_ASSIGN_OR_RETURN(const v1::ClusterView reply,
                        connection_->Ask(Repeat::kSafe, &Stub::Describe, v1::Empty()));
  return Decode<ClusterView>(reply);
}

absl::Status Client::UpdateNodes(const NodeUpdate& update) {
  return connection_->Ask(Repeat::kSafe, &Stub::UpdateNodes, Encode(update)).status();
}

absl::Status Client::EditPartition(const PartitionEdit& edit) {
  return connection_->Ask(Repeat::kNever, &Stub::EditPartition, Encode(edit)).status();
}

absl::StatusOr<std::vector<std::string>> Client::Reconfigure() {
  WEFT_ASSIGN_OR_RETURN(const v1::Notices reply,
                        connection_->Ask(Repeat::kSafe, &Stub::Reconfigure, v1::Empty()));
  return std::vector<std::string>(reply.lines().begin(), reply.lines().end());
}

absl::StatusOr<Hosts> Client::ListHosts() {
  WEFT_ASSIGN_OR_RETURN(const v1::Hosts reply,
                        connection_->Ask(Repeat::kSafe, &Stub::ListHosts, v1::Empty()));
  return Decode<Hosts>(reply);
}

absl::StatusOr<std::string> Client::MakeToken(const std::string& hosts, Duration lifetime) {
  v1::TokenRequest request;
  request.set_hosts(hosts);
  request.set_lifetime(lifetime.count());
  WEFT_ASSIGN_OR_RETURN(const v1::Name reply,
                        connection_->Ask(Repeat::kSafe, &Stub::MakeToken, request));
  return reply.name();
}

absl::Status Client::RevokeHosts(const std::string& hosts) {
  v1::Name request;
  request.set_name(hosts);
  return connection_->Ask(Repeat::kSafe, &Stub::RevokeHosts, request).status();
}

absl::Status Client::Backup(int fd) {
  absl::Status written;
  const absl::Status read = connection_->Call(Repeat::kNever, [&](Stub& stub, Context& context) {
    context.set_deadline(std::chrono::system_clock::time_point::max());
    const auto reader = stub.Backup(&context, v1::Empty());
    for (v1::Chunk chunk; reader->Read(&chunk);) {
      written.Update(WriteAll(fd, chunk.data()));
      if (!written.ok()) context.TryCancel();
    }
    return reader->Finish();
  });
  return written.ok() ? read : written;
}

absl::Status Client::CheckCluster(const std::vector<std::string>& names) {
  if (names.empty()) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, Describe());
  for (const std::string& name : names) {
    if (!absl::EqualsIgnoreCase(name, "all") &&
        !absl::EqualsIgnoreCase(name, cluster.header.name)) {
      return Invalid("No cluster ", Quoted(name), " known by database: this one is ",
                     cluster.header.name);
    }
  }
  return absl::OkStatus();
}

}  // namespace weft
