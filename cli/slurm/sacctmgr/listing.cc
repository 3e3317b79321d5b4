#include "cli/slurm/sacctmgr/listing.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "base/text.h"
#include "cli/format/node_text.h"
#include "cli/json/accounts.h"
#include "cli/json/tres.h"
#include "cli/options/values.h"
#include "cli/slurm/sacctmgr/cluster_listings.h"
#include "cli/slurm/sacctmgr/resources.h"
#include "config/account_keys.h"
#include "config/build_tree.h"

namespace weft {
namespace {

using Noun = ManagerCommand::Noun;
using enum EntityKind;

// The entities that supply a row's values: the row's own, and for an association its account and
// user.
struct Row {
  const Entity* own = nullptr;
  const Entity* account = nullptr;
  const Entity* user = nullptr;
  uint32_t depth = 0;
  const ShareView* view = nullptr;  // Of an association.
};

enum Fixed : uint8_t {
  kAccountField,
  kClusterField,
  kUserField,
  kPartitionField,
  kNameField,
  kHostField,
  kOriginField,
  kFirstKey
};

std::string DefaultValue(const Entity& entity, Text key) {
  if (key == "Description")
    return entity.kind == kAccount && entity.name == kRootAccount ? "default root account"
                                                                  : entity.name;
  if (key == "Organization")
    return entity.Value("Parent").empty() || entity.Value("Parent") == kRootAccount
               ? entity.name
               : std::string(entity.Value("Parent"));
  if (entity.kind == kAccount && key == "Flags") return "None";
  if (entity.kind == kUser) return key == "AdminLevel" ? "None" : "";
  const std::map<Text, Text> of_qos = {{"Priority", "0"},
                                       {"GraceTime", "00:00:00"},
                                       {"PreemptMode", "cluster"},
                                       {"UsageFactor", "1.000000"}};
  return entity.kind == kQos && of_qos.contains(key) ? std::string(of_qos.at(key)) : "";
}

// What the fields that are not keys are made from.
struct Context {
  const Row& row;
  const AccountDirectory& directory;
  const ClusterView& cluster;
};

std::string QosIdsOf(const Context& context) {
  std::set<uint32_t> ids;
  for (const std::string& name : SplitList(context.row.own->Value("QOS"))) {
    if (const Entity* qos = context.directory.written().Find({kQos, name})) ids.insert(qos->id);
  }
  return absl::StrJoin(ids, ",");
}

// They come after the keys, so that no key's abbreviation means one of them.
// clang-format off
constexpr auto kDerivedFields = std::to_array<Field<Context>>({
    {{0, "ID", "ID", 6}, [](const Context& c) -> Cell { return c.row.own->id > 0 ? Cell(c.row.own->id) : Cell(""); }},
    {{0, "ParentID", "ParentID", 8}, [](const Context& c) -> Cell { return c.row.view != nullptr ? Cell(c.directory.ParentIdOf(*c.row.view)) : Cell(""); }},
    {{0, "Lineage", "Lineage", -20}, [](const Context& c) -> Cell { return c.row.view != nullptr ? c.directory.LineageOf(*c.row.view) : ""; }},
    {{0, "NodeCount", "NodeCount", 9}, [](const Context& c) -> Cell { return c.cluster.nodes.size(); }},
    {{0, "NodeNames", "NodeName", 15}, [](const Context& c) -> Cell { return HostListOf(AllNodesOf(c.cluster)); }},
    {{0, "TRES", "TRES", 20}, [](const Context& c) -> Cell { return ShowTres(ClusterTres(c.cluster), c.cluster.header); }},
    {{0, "ControlPort", "ControlPort", 12}, [](const Context& c) -> Cell { const auto port = std::ranges::find(c.cluster.config, "SlurmctldPort", &Setting::key); return port == c.cluster.config.end() ? "" : port->value; }},
    {{0, "QosRaw", "QOS_RAW", 10}, [](const Context& c) -> Cell { return QosIdsOf(c); }},
    {{0, "RPC", "RPC", 5}, [](const Context& /*c*/) -> Cell { return ""; }},  // Weft does not speak Slurm's protocol.
});
// clang-format on
class Lister {
 public:
  Lister(const ManagerCommand& command, const AccountListing& listing, const ClusterView& cluster)
      : command_(command),
        listing_(listing),
        cluster_(cluster),
        directory_(listing),
        written_(directory_.written()) {
    fields_ = {{0, "Account Acct", "Account", command.as_tree ? -20 : 10},
               {0, "Cluster", "Cluster", 10},
               {0, "User", "User", 10},
               {0, "Partition", "Partition", 10},
               {0, "Name", "Name", 10},
               {0, "ControlHost", "ControlHost", 15},
               {0, "Origin", "Origin", 30}};
    for (const AccountKey& key : AccountKeys()) {
      if (command.noun == Noun::kQos ? !key.IsFor(kQos) : key.kinds == "Q") continue;
      keys_.push_back(&key);
      fields_.push_back({0, key.names, key.heading, key.width});
    }
    std::ranges::copy(NamesOf(kDerivedFields), std::back_inserter(fields_));
  }

  absl::Status Print(const ReportStyle& style) const {
    WEFT_ASSIGN_OR_RETURN(const ReportPrinter printer,
                          ReportPrinter::Make(style, DefaultFormat(), fields_));
    WEFT_ASSIGN_OR_RETURN(const std::vector<Row> rows,
                          Detailed() ? AssociationRows() : PlainRows());
    printer.PrintHeader();
    for (const Row& row : rows) printer.PrintRow([&](size_t field) { return Value(row, field); });
    return absl::OkStatus();
  }

  absl::Status Print(const JsonStyle& json) const {
    const AccountDirectory& directory = directory_;
    if (command_.noun == Noun::kCluster) {
      json.Print(listing_.cluster, "clusters", std::vector<JsonCluster>{{&cluster_}});
      return absl::OkStatus();
    }
    WEFT_ASSIGN_OR_RETURN(const std::vector<Row> rows,
                          command_.noun == Noun::kAssociation ? AssociationRows() : PlainRows());
    const auto print = [&]<typename Record>(Text key, std::vector<Record> records) {
      for (const Row& row : rows) {
        if constexpr (std::is_same_v<Record, JsonAssociation>) {
          records.push_back({&directory, row.view});
        } else {
          records.push_back({&directory, row.own});
        }
      }
      json.Print(listing_.cluster, key, records);
      return absl::OkStatus();
    };
    if (command_.noun == Noun::kAssociation)
      return print("associations", std::vector<JsonAssociation>());
    if (command_.noun == Noun::kAccount) return print("accounts", std::vector<JsonAccount>());
    return command_.noun == Noun::kQos ? print("qos", std::vector<JsonQos>())
                                       : print("users", std::vector<JsonUser>());
  }

 private:
  bool Detailed() const {
    return command_.noun == Noun::kAssociation || command_.noun == Noun::kCluster ||
           (command_.with_associations && command_.noun != Noun::kQos);
  }

  std::string DefaultFormat() const {
    constexpr Text kOldLimits =
        "MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS,";
    const Text coordinators =
        command_.with_coordinators || command_.noun == Noun::kCoordinator ? "Coordinator" : "";
    const bool has_later = cluster_.header.interface().has_later_fields;
    switch (command_.noun) {
      case Noun::kQos:
        return absl::StrCat(
            "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags,UsageThreshold,"
            "UsageFactor,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,"
            "MaxTRESPerNode,MaxTRESMins,MaxWall,MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,",
            has_later ? "MaxTRESRunMinsPA,MaxTRESRunMinsPU," : "", "MaxJobsPA,MaxSubmitPA,MinTRES");
      case Noun::kAssociation:
        if (command_.without_limits) return "Cluster,Account,User,Partition";
        return "Cluster,Account,User,Partition,Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,"
               "GrpTRESMins,MaxJobs,MaxTRES,MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,"
               "DefaultQOS,GrpTRESRunMins";
      case Noun::kCluster:
        if (command_.without_limits) return "Cluster,ControlHost,ControlPort,RPC";
        return absl::StrCat(
            "Cluster,ControlHost,", has_later ? "ControlPort,RPC," : "",
            "Share,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,MaxTRES,MaxSubmit,MaxWall,QOS,DefaultQOS");
      case Noun::kAccount:
        return absl::StrCat(
            "Account,Description,Organization,",
            !Detailed() ? ""
            : command_.without_limits
                ? "Cluster,ParentName,User,"
                : absl::StrCat("Cluster,ParentName,User,Share,Priority,GrpJobs,GrpNodes,"
                               "GrpCPUs,GrpMem,GrpSubmit,GrpWall,GrpCPUMins,",
                               kOldLimits),
            coordinators);
      default:
        return absl::StrCat(
            "User,DefaultAccount,AdminLevel,", has_later ? absl::StrCat(coordinators, ",") : "",
            !Detailed() ? ""
            : command_.without_limits
                ? "Cluster,Account,Partition,"
                : absl::StrCat("Cluster,Account,Partition,Share,Priority,", kOldLimits),
            has_later ? "" : coordinators);
    }
  }

  absl::StatusOr<bool> Selects(const Row& row) const {
    bool selected = !command_.only_defaults ||
                    (row.user != nullptr && row.user->Value("DefaultAccount") == row.own->account);
    for (const Entity* entity : {row.own, row.user}) {
      WEFT_ASSIGN_OR_RETURN(const bool own, entity == nullptr ? true : command_.Selects(*entity));
      selected &= own;
    }
    return selected;
  }

  absl::StatusOr<std::vector<Row>> AssociationRows() const {
    std::vector<Row> rows;
    const bool wants_accounts = command_.noun != Noun::kUser && command_.partitions.empty() &&
                                (command_.users.empty() || command_.users == Words{""});
    for (const ShareView& view : listing_.associations) {
      const Entity& entity = view.entity;
      const bool member = entity.kind == kMember;
      const Row row{&entity, written_.Find({kAccount, member ? entity.account : entity.name}),
                    member ? written_.Find({kUser, entity.name}) : nullptr, view.depth, &view};
      WEFT_ASSIGN_OR_RETURN(const bool selected, Selects(row));
      if (command_.noun == Noun::kCluster ? view.depth == 0
                                          : selected && (member || wants_accounts))
        rows.push_back(row);
    }
    if (command_.noun == Noun::kUser)
      std::ranges::stable_sort(rows, {}, [](const Row& row) { return Text(row.own->name); });
    return rows;
  }

  absl::StatusOr<std::vector<Row>> PlainRows() const {
    const EntityKind kind = command_.noun == Noun::kQos       ? kQos
                            : command_.noun == Noun::kAccount ? kAccount
                                                              : kUser;
    std::set<Text> members;
    for (const ShareView& view : listing_.associations) {
      if (view.entity.kind == kMember && command_.Selects(view.entity).value_or(false))
        members.insert(view.entity.name);
    }
    std::vector<Row> rows;
    for (const Entity& entity : listing_.accounts.entities) {
      if (entity.kind != kind ||
          (command_.noun == Noun::kCoordinator && directory_.CoordinationOf(entity).empty()))
        continue;
      WEFT_ASSIGN_OR_RETURN(const bool selected, command_.Selects(entity));
      if (selected && (kind != kUser || command_.accounts.empty() || members.contains(entity.name)))
        rows.push_back(
            {&entity, kind == kAccount ? &entity : nullptr, kind == kUser ? &entity : nullptr});
    }
    if (kind != kQos)
      std::ranges::sort(rows, {}, [](const Row& row) { return Text(row.own->name); });
    return rows;
  }

  // Whether the row shows what it inherits from the accounts above it.
  bool IsInherited(const AccountKey& key) const {
    if (key.name() == "Comment" || (key.name() == "QOS" && command_.with_raw_qos)) return false;
    return key.name() == "Parent" || key.name() == "Fairshare" ||
           (!command_.without_parent_limits && !command_.without_parent_info);
  }
  std::string KeyValue(const Row& row, const AccountKey& key) const {
    if (key.name() == "Coordinator") {
      const Entity* side = command_.noun == Noun::kAccount ? row.account : row.user;
      return side == nullptr ? "" : absl::StrJoin(directory_.CoordinationOf(*side), ",");
    }
    const Entity* holder = row.own;
    if (key.kinds == "U") holder = row.user;
    if (row.own->kind != kQos && (key.name() == "Description" || key.name() == "Organization"))
      holder = row.account;
    if (key.name() == "Parent" && command_.without_parent_info) return "";
    if (holder == row.own && !IsInherited(key)) holder = written_.Find(*row.own);
    if (holder == nullptr || !key.IsFor(holder->kind)) return "";
    const Text value = holder->Value(StoredKey(holder->kind, key).name());
    if (key.only_tres.empty())
      return value.empty() ? DefaultValue(*holder, key.name()) : std::string(value);
    const TresValues values = ParseTresCounts(value).value_or(TresValues());
    return std::ranges::count(values, key.only_tres, &TresValue::name) > 0
               ? FormatTresCount(key.only_tres, ValueOf(values, key.only_tres))
               : "";
  }

  std::string Value(const Row& row, size_t field) const {
    const Entity& own = *row.own;
    switch (field) {
      case kAccountField:
        return std::string(command_.as_tree ? row.depth : 0, ' ') +
               (own.kind == kAccount ? own.name : own.account);
      case kClusterField:
        return listing_.cluster;
      case kUserField:
        return own.kind == kMember || own.kind == kUser ? own.name : "";
      case kPartitionField:
        return own.partition;
      case kNameField:
        return own.name;

      case kHostField:
        return cluster_.controller_host;
      case kOriginField:
        return written_.Find(own) == nullptr ? "" : written_.Find(own)->origin;
      default:
        return field < kFirstKey + keys_.size()
                   ? KeyValue(row, *keys_[field - kFirstKey])
                   : kDerivedFields.at(field - kFirstKey - keys_.size())
                         .get({row, directory_, cluster_})
                         .text;
    }
  }

  const ManagerCommand& command_;
  const AccountListing& listing_;
  const ClusterView& cluster_;
  AccountDirectory directory_;
  const EntityIndex& written_;
  std::vector<FieldName> fields_;
  std::vector<const AccountKey*> keys_;
};

}  // namespace

absl::Status PrintListing(ManagerCommand command, ReportStyle style, const JsonStyle& json,
                          const AccountListing& listing, const ClusterView& cluster) {
  style.format += command.format;
  if (command.with_sub_accounts && !command.accounts.empty()) {
    // In the order of the tree, an account comes after its parent.
    for (const ShareView& view : listing.associations) {
      if (view.entity.kind == kAccount &&
          std::ranges::count(command.accounts, view.entity.Value("Parent")) > 0)
        command.accounts.push_back(view.entity.name);
    }
  }
  if (json.is_wanted && command.noun > Noun::kUser) return Invalid("that entity has no --json");
  if (command.noun == Noun::kResource) return PrintResources(command, style, cluster);
  if (command.noun == Noun::kWcKey) return PrintWcKeys(command, style, listing);
  if (command.noun == Noun::kProblem) return PrintProblems(command, style, listing);
  if (command.noun == Noun::kReservation) return PrintStoredReservations(command, style, cluster);
  if (command.noun == Noun::kInstance) return PrintInstances(command, style, cluster);
  if (command.noun == Noun::kRunawayJob) {
    // Slurm's database can lose track of a job's end. Weft's queue and history are one store.
    PrintLine("Runaway Jobs: No runaway jobs found on cluster ", listing.cluster);
  } else if (command.noun == Noun::kConfiguration) {
    PrintAccountingConfig(cluster);
  } else if (command.noun != Noun::kTres) {
    const Lister lister(command, listing, cluster);
    return json.is_wanted ? lister.Print(json) : lister.Print(style);
  } else if (json.is_wanted) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<JsonTres> selected,
                          SelectedTres(command, cluster.header));
    json.Print(listing.cluster, "TRES", selected);
  } else {
    return PrintTres(command, style, cluster.header);
  }
  return absl::OkStatus();
}

std::string ShownValue(const Entity& entity, Text key) {
  return entity.Value(key).empty() ? DefaultValue(entity, key) : std::string(entity.Value(key));
}

Words WcKeysOf(const Entity& user) {
  Words keys = SplitList(user.Value("WCKeys"));
  const std::string usual(user.Value("DefaultWCKey"));
  if (!usual.empty() && std::ranges::count(keys, usual) == 0) keys.push_back(usual);
  return keys;
}

std::string DescribeAccountKeys() {
  std::string text;
  for (const auto& [kind, label] :
       {std::pair(kAccount, "an account"), std::pair(kMember, "a user in an account"),
        std::pair(kUser, "a user"), std::pair(kQos, "a QOS")}) {
    std::vector<FieldName> names;
    for (const AccountKey& key : AccountKeys()) {
      if (key.IsFor(kind) && key.only_tres.empty()) names.push_back({0, key.names});
    }
    const std::string fields = DescribeFields(names);
    absl::StrAppend(&text, "Keys of ", label, ":", fields.substr(fields.find('\n')));
  }
  return text;
}

}  // namespace weft
