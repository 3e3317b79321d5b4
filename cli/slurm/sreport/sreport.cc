#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/report.h"
#include "cli/options/values.h"
#include "cli/slurm/scontrol/reservation_text.h"
#include "cli/slurm/sreport/job_reports.h"
#include "cli/slurm/sreport/sreport_request.h"
#include "cli/slurm/sreport/usage_tables.h"
#include "os/users.h"

namespace weft {
namespace {

using Kind = SreportRequest::Kind;

Text AccountOf(const Job& job) {
  return job.spec->account.empty() ? kRootAccount : job.spec->account;
}

class Reporter {
 public:
  Reporter(const SreportRequest& request, UsageReport report, AccountListing accounts)
      : request_(request), report_(std::move(report)), accounts_(std::move(accounts)) {}

  absl::Status Print(Client& client) {
    tres_ = request_.tres.empty() ? Words{std::string(kCpuTres)} : request_.tres;
    if (tres_.size() == 1 && absl::EqualsIgnoreCase(tres_.front(), "all")) {
      tres_.clear();
      for (const TresValue& each : report_.capacity) tres_.push_back(each.name);
    }
    for (std::string& name : tres_) {
      // A generic resource may be named without "gres/".
      const bool is_gres = std::ranges::count(report_.capacity, absl::StrCat(kGresPrefix, name),
                                              &TresValue::name) > 0 ||
                           name == kGpu;
      WEFT_RETURN_IF_ERROR(
          Assign(ParseTresName(is_gres ? absl::StrCat(kGresPrefix, name) : name), name));
    }
    if (request_.kind == Kind::kUtilization) return PrintUtilization();
    if (request_.kind == Kind::kAccountByUser || request_.kind == Kind::kUserByAccount ||
        request_.kind == Kind::kTop)
      return PrintUsage(Lines());
    WEFT_ASSIGN_OR_RETURN(const JobListing jobs,
                          client.ListJobs({.filter = {.partitions = request_.partitions},
                                           .lookback = Lookback::kHistory,
                                           .since = report_.since,
                                           .until = report_.until,
                                           .earlier_runs = true}));
    if (request_.IsOfSizes()) return PrintSizes(jobs);
    if (request_.kind != Kind::kReservations) return PrintUsage(LinesOf(jobs));
    WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
    return PrintReservationUse(jobs, cluster);
  }

 private:
  int Width() const { return request_.unit.seconds > 0 && request_.unit.with_percent ? 20 : 10; }

  std::string Amount(double seconds, Text tres) const {
    const TimeUnit& unit = request_.unit;
    const double all = ValueOf(report_.capacity, tres);
    std::string percent = absl::StrFormat("%.2f%%", all > 0 ? 100 * seconds / all : 0);
    if (unit.seconds == 0) return percent;
    return absl::StrFormat("%.0f%s", seconds / unit.seconds,
                           unit.with_percent ? "(" + percent + ")" : "");
  }

  absl::StatusOr<ReportPrinter> Begin(const std::string& title, const std::string& format,
                                      std::vector<FieldName> fields) const {
    WEFT_ASSIGN_OR_RETURN(ReportPrinter printer,
                          ReportPrinter::Make(request_.style, format, std::move(fields)));
    if (!request_.style.header) return printer;
    const std::string rule(80, '-');
    PrintLine(rule, "\n", title, " ", ShowTime(report_.since, "").text, " - ",
              ShowTime(std::max(report_.until - Duration(1), report_.since), "").text,
              request_.kind == Kind::kUtilization || request_.kind == Kind::kReservations
                  ? ""
                  : absl::StrCat(" (", (report_.until - report_.since).count(), " secs)"));
    if (request_.IsOfSizes()) {
      PrintLine(request_.counts_jobs ? "Units are in number of jobs ran"
                                     : absl::StrCat("Time reported in ", request_.unit.title));
    } else {
      const bool of_cpus = request_.tres.empty() && request_.kind != Kind::kReservations;
      PrintLine("Usage reported in ",
                request_.unit.seconds == 0 ? ""
                : of_cpus                  ? "CPU "
                                           : "TRES ",
                request_.unit.title);
    }
    PrintLine(rule);
    printer.PrintHeader();
    return printer;
  }

  absl::Status PrintUtilization() const {
    WEFT_ASSIGN_OR_RETURN(const ReportPrinter printer,
                          Begin("Cluster Utilization",
                                absl::StrCat("Cluster,", request_.tres.empty() ? "" : "TresName,",
                                             "Allocated,Down,PlannedDown,Idle,Planned,Reported"),
                                {{0, "Cluster", "Cluster", 9},
                                 {0, "TresName", "TRES Name", 14},
                                 {0, "Allocated", "Allocated", Width()},
                                 {0, "Down", "Down", Width()},
                                 {0, "PlannedDown", "PLND Down", Width()},
                                 {0, "Planned Reserved", "Planned", Width()},
                                 {0, "Idle", "Idle", Width()},
                                 {0, "Reported", "Reported", Width()}}));
    for (const std::string& name : tres_) {
      Words cells = {accounts_.cluster, name};
      double idle = ValueOf(report_.capacity, name);
      for (const TresValues* part :
           {&report_.allocated, &report_.down, &report_.planned_down, &report_.planned}) {
        cells.push_back(Amount(ValueOf(*part, name), name));
        idle -= ValueOf(*part, name);
      }
      cells.insert(cells.end(), {Amount(std::max(idle, 0.0), name),
                                 Amount(ValueOf(report_.capacity, name), name)});
      printer.PrintRow([&cells](size_t field) { return cells[field]; });
    }
    return absl::OkStatus();
  }

  // The accounts that were named, and their descendants.
  std::set<std::string> WantedAccounts() const {
    std::set<std::string> names(request_.accounts.begin(), request_.accounts.end());
    for (const ShareView& view : accounts_.associations) {
      if (names.contains(std::string(view.entity.Value("Parent")))) names.insert(view.entity.name);
    }
    return names;
  }

  std::vector<UsageLine> Lines() const {
    const std::set<std::string> accounts = WantedAccounts();
    const auto is_wanted = [&](const std::string& account, Text user) {
      return (accounts.empty() || accounts.contains(account)) && Allows(request_.users, user);
    };
    if (request_.kind == Kind::kAccountByUser) {
      std::vector<UsageLine> lines = ByAccount(report_.records, accounts_);
      std::erase_if(lines,
                    [&](const UsageLine& line) { return !is_wanted(line.group, line.user); });
      return lines;
    }
    std::vector<UsageRecord> records = report_.records;
    std::erase_if(records,
                  [&](const UsageRecord& each) { return !is_wanted(each.account, each.user); });
    std::vector<UsageLine> lines =
        ByUser(records, tres_.empty() ? kCpuTres : tres_.front(), request_.grouped);
    if (request_.kind == Kind::kTop)
      lines.resize(std::min<size_t>(lines.size(), request_.top_count));
    return lines;
  }

  // The lines by QOS or by WCKey, which only the jobs' own records can give.
  std::vector<UsageLine> LinesOf(const JobListing& jobs) const {
    const std::set<std::string> accounts = WantedAccounts();
    std::vector<UsageRecord> records;
    for (const JobView& view : jobs.jobs) {
      const JobSpec& spec = *view.job.spec;
      const std::string account(AccountOf(view.job));
      if (!view.job.attempt || (!accounts.empty() && !accounts.contains(account)) ||
          !Allows(request_.users, spec.owner.user) || !Allows(request_.qos, spec.qos) ||
          !Allows(request_.wckeys, spec.wckey))
        continue;
      records.push_back({.account = request_.IsOfWcKeys() ? ReportedWcKey(view.job) : account,
                         .user = spec.owner.user,
                         .qos = spec.qos,
                         .used = {.tres = SecondsHeld(view.job, report_.since, report_.until)}});
    }
    if (request_.kind == Kind::kWcKeyByUser) return ByWcKey(records);
    if (request_.kind == Kind::kUserByWcKey)
      return ByUser(records, tres_.empty() ? kCpuTres : tres_.front(), false);
    std::vector<UsageLine> lines = ByAccountAndQos(records, accounts_);
    std::erase_if(lines, [&](const UsageLine& line) {
      return !accounts.empty() && !accounts.contains(line.group);
    });
    return lines;
  }

  // The title of a report of usage lines, and the columns that tell its lines apart.
  std::pair<std::string, Text> UsageHeading() const {
    switch (request_.kind) {
      case Kind::kAccountByUser:
        return {"Cluster/Account/User Utilization", "Account,Login,Proper"};
      case Kind::kAccountByQos:
        return {"Cluster/Account/QOS Utilization", "Account,QOS"};
      case Kind::kWcKeyByUser:
        return {"Cluster/WCKey/User Utilization", "WCKey,Login,Proper"};
      case Kind::kUserByWcKey:
        return {"Cluster/User/WCKey Utilization", "Login,Proper,WCKey"};
      case Kind::kTop:
        return {absl::StrCat("Top ", request_.top_count, " Users"), "Login,Proper,Account"};
      default:
        return {"Cluster/User/Account Utilization", "Login,Proper,Account"};
    }
  }

  absl::Status PrintUsage(const std::vector<UsageLine>& lines) const {
    const auto [title, columns] = UsageHeading();
    const Text amounts = !request_.tres.empty()  ? "TresName,Used"
                         : request_.IsOfWcKeys() ? "Used"
                                                 : "Used,Energy";
    const FieldName group = request_.IsOfWcKeys() ? FieldName{0, "WCKey", "WCKey", 15}
                                                  : FieldName{0, "Accounts Account", "Account",
                                                              request_.as_tree ? -20 : 15};
    const bool by_qos = request_.kind == Kind::kAccountByQos;
    WEFT_ASSIGN_OR_RETURN(
        const ReportPrinter printer,
        Begin(title, absl::StrCat("Cluster,", columns, ",", amounts),
              {{0, "Cluster", "Cluster", 9},
               group,
               by_qos ? FieldName{0, "QOS", "QOS", 12} : FieldName{0, "Login", "Login", 9},
               {0, "Proper", "Proper Name", 15},
               {0, "TresName", "TRES Name", 14},
               {0, "Used", "Used", Width()},
               {0, "Energy", "Energy", 8}}));
    for (const UsageLine& line : lines) {
      const auto uid = ParseUser(line.user);
      for (const std::string& name : tres_) {
        // Slurm also shows zero for energy that is not measured.
        const Words cells = {accounts_.cluster,
                             std::string(request_.as_tree ? line.depth : 0, ' ') + line.group,
                             by_qos ? line.qos : line.user,
                             uid.ok() ? FindUser(*uid).full_name : "",
                             name,
                             Amount(ValueOf(line.seconds, name), name),
                             "0"};
        printer.PrintRow([&cells](size_t field) { return cells[field]; });
      }
    }
    return absl::OkStatus();
  }

  // A job counts under the child of root that its account is in, or with Accounts= under the child
  // of that account. With FlatView it counts under its own account.
  std::string SizeRowOf(const Job& job, const std::map<Text, Text>& parents) const {
    if (!Allows(request_.users, job.spec->owner.user) || !Allows(request_.wckeys, job.spec->wckey))
      return "";
    const Words tops =
        request_.accounts.empty() ? Words{std::string(kRootAccount)} : request_.accounts;
    const Text own = AccountOf(job);
    Text row = own;
    for (Text account = own; !Allows(tops, account);) {
      if (account == kRootAccount) return "";
      row = std::exchange(account, parents.contains(account) ? parents.at(account) : kRootAccount);
    }
    if (request_.kind == Kind::kSizesByWcKey) return ReportedWcKey(job);
    return absl::StrCat(request_.flat ? own : row,
                        request_.kind == Kind::kSizesByAccount ? "" : ":" + ReportedWcKey(job));
  }

  absl::Status PrintSizes(const JobListing& jobs) const {
    std::map<Text, Text> parents;
    for (const ShareView& view : accounts_.associations) {
      if (view.entity.kind == EntityKind::kAccount && view.depth > 0)
        parents[view.entity.name] = view.entity.Value("Parent");
    }
    const auto rows =
        SumBySize(jobs, {report_.since, report_.until, request_.size_bounds, request_.counts_jobs},
                  [&](const Job& job) { return SizeRowOf(job, parents); });
    const Text title = request_.kind == Kind::kSizesByWcKey ? "Wckey" : "Account";
    const Words headings = SizeHeadings(request_.size_bounds);
    std::vector<FieldName> fields = {
        {0, "Cluster", "Cluster", 9},
        {0, title, title, request_.kind == Kind::kSizesByAccountAndWcKey ? -20 : 9}};
    for (const std::string& heading : headings) fields.push_back({0, heading, heading, 13});
    fields.insert(fields.end(),
                  {{0, "Count", "Total Count", 11}, {0, "Percent", "% of cluster", 12}});
    WEFT_ASSIGN_OR_RETURN(const ReportPrinter printer, Begin("Job Sizes", "all", fields));
    const auto sum = [](const std::vector<double>& values) {
      return std::accumulate(values.begin(), values.end(), 0.0);
    };
    const auto show = [this](double value) {
      return request_.counts_jobs ? absl::StrFormat("%.0f", value) : Amount(value, kCpuTres);
    };
    double all = 0;
    for (const auto& [name, sums] : rows) all += sum(sums);
    for (const auto& [name, sums] : rows) {
      Words cells = {accounts_.cluster, name};
      std::ranges::transform(sums, std::back_inserter(cells), show);
      cells.insert(cells.end(), {show(sum(sums)),
                                 absl::StrFormat("%.2f%%", all > 0 ? 100 * sum(sums) / all : 0)});
      printer.PrintRow([&cells](size_t field) { return cells[field]; });
    }
    return absl::OkStatus();
  }

  // Of a reservation that has ended, only its jobs' use is known.
  absl::Status PrintReservationUse(const JobListing& jobs, const ClusterView& cluster) const {
    WEFT_ASSIGN_OR_RETURN(const ReportPrinter printer, Begin("Reservation Utilization", "all",
                                                             {{0, "Cluster", "Cluster", 9},
                                                              {0, "Name", "Name", 9},
                                                              {0, "Start", "Start", 19},
                                                              {0, "End", "End", 19},
                                                              {0, "TresName", "TRES Name", 14},
                                                              {0, "Allocated", "Allocated", 20},
                                                              {0, "Idle", "Idle", 20}}));
    std::map<std::string, TresValues> used;
    for (const Reservation& each : cluster.reservations) {
      if (!each.is_lease && Window{each.start, each.end}.Overlaps({report_.since, report_.until}))
        used[each.name];
    }
    for (const JobView& view : jobs.jobs) {
      if (view.job.attempt && !view.job.request->reservation.empty())
        AddTres(used[view.job.request->reservation],
                SecondsHeld(view.job, report_.since, report_.until), 1);
    }
    for (const auto& [name, seconds] : used) {
      if (!Allows(request_.reservations, name)) continue;
      const Reservation* known = FindReservation(cluster.reservations, name);
      for (const std::string& tres : tres_) {
        Words cells = {
            accounts_.cluster, name, "", "", tres, Amount(ValueOf(seconds, tres), tres), ""};
        if (known != nullptr) {
          const auto span = static_cast<double>(
              (std::min(known->end, report_.until) - std::max(known->start, report_.since))
                  .count());
          const double held =
              ValueOf(ParseTresCounts(ReservedTres(cluster, *known)).value_or(TresValues()), tres) *
              span;
          cells[2] = ShowTime(known->start, "").text;
          cells[3] = ShowTime(known->end, "").text;
          cells.back() = Amount(std::max(held - ValueOf(seconds, tres), 0.0), tres);
        }
        printer.PrintRow([&cells](size_t field) { return cells[field]; });
      }
    }
    return absl::OkStatus();
  }

  const SreportRequest& request_;
  UsageReport report_;
  AccountListing accounts_;
  Words tres_;
};

absl::Status Show(SreportRequest& request, const Words& words) {
  WEFT_RETURN_IF_ERROR(ReadReportWords(words, request));
  UsageQuery query;
  WEFT_ASSIGN_OR_RETURN(query.since, ReadTime(request.start, Outlook::kPast));
  WEFT_ASSIGN_OR_RETURN(query.until, ReadTime(request.end, Outlook::kPast));
  if (!request.has_start) query.since = std::min(query.since, query.until) - std::chrono::days(1);
  if (request.end == "today" && query.since >= query.until) query.until = kNever;
  Client client;
  WEFT_RETURN_IF_ERROR(client.CheckCluster(request.clusters));
  WEFT_ASSIGN_OR_RETURN(UsageReport report, client.ReportUsage(query));
  WEFT_ASSIGN_OR_RETURN(AccountListing accounts, client.ListAccounts());
  return Reporter(request, std::move(report), std::move(accounts)).Print(client);
}

}  // namespace

int Sreport(const Words& words) {
  SreportRequest request;
  Options options = {
      {"time", 't', "UNIT",
       "Seconds, Minutes (the default), Hours, Percent, SecPer, MinPer or HourPer",
       [&request](Text v) { return SetTimeUnit(v, request); }},
      {"tres", 'T', "NAMES", "Report these rather than CPUs, as in cpu,gres/gpu; or ALL",
       SetList(request.tres), "TRES"},
      ClustersOption(request.clusters),
      Implied("all_clusters", 'a'),
      Implied("quiet", 'Q'),
      VerboseOption(),
      Implied("local federation", 0),
  };
  AddReportOptions(options, request.style);
  AddHelp(options,
          {"[OPTION]... REPORT [Start=TIME] [End=TIME] [Accounts=] [Users=] [Format=]",
           "Reports the resources allocated to jobs, by default for yesterday. The reports are:\n\n"
           "  cluster Utilization\n"
           "  cluster AccountUtilizationByUser [Tree]\n"
           "  cluster AccountUtilizationByQOS [Tree] [QOS=]\n"
           "  cluster UserUtilizationByAccount\n"
           "  cluster UserUtilizationByWCKey|WCKeyUtilizationByUser [WCKeys=]\n"
           "  user TopUsage [TopCount=N] [Group]\n"
           "  job SizesByAccount|SizesByWckey|SizesByAccountAndWckey [Grouping=CPUS,...]\n"
           "      [PrintJobCount] [FlatView] [Partitions=] [WCKeys=]\n"
           "  reservation Utilization [Names=]"},
          'h');
  if (const absl::Status status = ApplyVariables(options, "SREPORT_"); !status.ok())
    return FailUsage(status);
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  return operands.ok() ? ExitStatus(Show(request, *operands)) : FailUsage(operands.status());
}

}  // namespace weft
