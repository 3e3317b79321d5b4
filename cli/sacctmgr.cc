#include <iostream>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/text.h"
#include "cli/account_fields.h"
#include "cli/commands.h"
#include "cli/common/client.h"

namespace weft {
namespace {

// "add user ann account=lab": the entity's own names are filed under its key.
struct Sentence {
  std::string verb;
  std::string entity;
  std::map<std::string, std::string> values;
  bool with_associations = false;

  Words List(const std::string& key) const {
    return values.contains(key) ? SplitList(absl::AsciiStrToLower(values.at(key))) : Words();
  }
  Words Users() const { return values.contains("user") ? SplitList(values.at("user")) : Words(); }
  std::string One(const std::string& key, const std::string& otherwise = "") const {
    return values.contains(key) ? values.at(key) : otherwise;
  }
};

// Words may be cut short, or have an s at the end.
absl::StatusOr<std::string> Expand(Text word, const Words& known, Text what) {
  for (const std::string& name : known) {
    if (!word.empty() && absl::StartsWithIgnoreCase(name + "s", word)) return name;
  }
  return Invalid(Quoted(word), " is not supported as ", what, DidYouMean(word, known));
}

absl::StatusOr<Sentence> ReadSentence(const Words& words) {
  if (words.size() < 2) return Invalid("give a command and an entity; see --help");
  Sentence sentence;
  WEFT_ASSIGN_OR_RETURN(
      sentence.verb,
      Expand(words[0], {"add", "create", "delete", "remove", "list", "show"}, "a command"));
  WEFT_ASSIGN_OR_RETURN(
      sentence.entity,
      Expand(words[1], {"account", "association", "cluster", "qos", "user"}, "an entity"));
  const bool adding = sentence.verb == "add" || sentence.verb == "create";
  for (size_t i = 2; i < words.size(); ++i) {
    const std::string& word = words[i];
    const size_t equals = word.find('=');
    if (absl::EqualsIgnoreCase(word, "where")) continue;
    if (absl::StartsWithIgnoreCase(word, "withass")) {
      sentence.with_associations = true;
      continue;
    }
    Words keys = {"name", "account", "cluster", "user"};
    const Words more = adding ? Words{"defaultaccount", "description", "organization",
                                      "parent",         "fairshare",   "share"}
                              : Words{"format"};
    keys.insert(keys.end(), more.begin(), more.end());
    WEFT_ASSIGN_OR_RETURN(
        std::string key, Expand(equals == std::string::npos ? "name" : word.substr(0, equals), keys,
                                "a setting here"));
    if (key == "share") key = "fairshare";
    std::string& value = sentence.values[key == "name" ? sentence.entity : key];
    absl::StrAppend(&value, value.empty() ? "" : ",", word.substr(equals + 1));
  }
  return sentence;
}

absl::StatusOr<AccountEdit> Addition(const Sentence& sentence) {
  WEFT_ASSIGN_OR_RETURN(const uint32_t shares,
                        WithContext("Fairshare", ParseCount(sentence.One("fairshare", "1"))));
  const std::string preferred = absl::AsciiStrToLower(sentence.One("defaultaccount"));
  Words accounts = sentence.List("account");
  if (!preferred.empty()) accounts.insert(accounts.begin(), preferred);
  AccountEdit edit;
  for (const std::string& account : accounts) {
    if (sentence.entity == "account") {
      edit.associations.push_back({account, "", absl::AsciiStrToLower(sentence.One("parent")),
                                   sentence.One("description", account),
                                   sentence.One("organization", account), shares});
    }
    for (const std::string& user : sentence.Users())
      edit.associations.push_back(
          {.account = account, .user = user, .shares = shares, .is_default = account == preferred});
  }
  if (edit.associations.empty())
    return Invalid("Need name of account", sentence.entity == "user" ? " and user" : "", " to add");
  return edit;
}

absl::StatusOr<AccountEdit> Removal(const Sentence& sentence) {
  if (!sentence.values.contains(sentence.entity))
    return Invalid("Need name of ", sentence.entity, " to delete");
  const auto or_all = [](const Words& names) { return names.empty() ? Words{""} : names; };
  if (sentence.entity == "user" && sentence.Users().empty())
    return Invalid("Need name of user to delete");
  AccountEdit edit{.remove = true};
  for (const std::string& account : or_all(sentence.List("account"))) {
    for (const std::string& user : or_all(sentence.Users()))
      edit.associations.push_back({.account = account, .user = user});
  }
  return edit;
}

absl::Status Change(Client& client, const Sentence& sentence, bool confirmed) {
  if (sentence.entity != "account" && sentence.entity != "user")
    return Invalid("only accounts and users can be added or deleted");
  const bool adding = sentence.verb == "add" || sentence.verb == "create";
  WEFT_ASSIGN_OR_RETURN(const AccountEdit edit, adding ? Addition(sentence) : Removal(sentence));
  for (const Association& each : edit.associations) {
    PrintLine(adding ? " Adding" : " Deleting",
              each.user.empty() ? "" : " user " + Printable(each.user),
              each.account.empty() ? "" : " account " + Printable(each.account));
  }
  if (!confirmed) {
    Print("Would you like to commit changes? (N/y): ");
    Flush();
    if (std::string answer;
        !std::getline(std::cin, answer) || !absl::StartsWithIgnoreCase(answer, "y"))
      return Refused("Changes Discarded");
  }
  return client.EditAccounts(edit);
}

// There is one cluster, and one quality of service.
absl::Status ShowSingle(const ReportStyle& style, const FieldName& field, Text value) {
  WEFT_ASSIGN_OR_RETURN(const ReportPrinter printer,
                        ReportPrinter::Make(style, field.names, {field}));
  printer.PrintHeader();
  printer.PrintRow([value](size_t) { return value; });
  return absl::OkStatus();
}

absl::Status Show(Client& client, const Sentence& sentence, ReportStyle style) {
  style.format += sentence.One("format");
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
  if (sentence.entity == "cluster")
    return ShowSingle(style, {0, "Cluster", "Cluster", 10}, cluster.header.name);
  if (sentence.entity == "qos") return ShowSingle(style, {0, "Name", "Name", 10}, "normal");
  WEFT_ASSIGN_OR_RETURN(const Accounts accounts, client.ListAccounts());
  const auto allows = [](const Words& names, const std::string& name) {
    return names.empty() || std::ranges::find(names, name) != names.end();
  };
  const bool of_users = sentence.entity == "user";
  const bool detailed = sentence.with_associations || sentence.entity == "association";
  Text format = of_users ? "User,DefaultAccount" : "Account,Description,Organization";
  if (detailed) format = "Cluster,Account,User,Share,QOS";
  std::set<std::string> seen;
  return PrintAssociations(
      style, format, accounts, cluster.header.name, [&](const Association& each) {
        if (!allows(sentence.List("account"), each.account) ||
            !allows(sentence.Users(), each.user) || (of_users && each.user.empty()))
          return false;
        return detailed || (of_users ? seen.insert(each.user).second : each.user.empty());
      });
}

}  // namespace

int Sacctmgr(const Words& words) {
  ReportStyle style;
  bool confirmed = false;
  bool with_associations = false;
  Options options = {
      {"immediate", 'i', "", "Make changes without asking", SetFlag(confirmed)},
      {"associations", 's', "", "Show a row for each account of each user",
       SetFlag(with_associations)},
  };
  AddReportOptions(options, style);
  AddHelp(
      options,
      {"[OPTION]... COMMAND",
       "Keeps the accounts that jobs are recorded under. A user's first is their default.\n\n"
       "  add account NAME [Parent= Description= Organization= Fairshare=]\n"
       "  add user NAME Account=NAMES [DefaultAccount= Fairshare=]\n"
       "  delete account NAME | delete user NAME [Account=NAMES]\n"
       "  show account|user|association|cluster|qos [NAME] [WithAssoc] [Account= User= Format=]",
       [] { return DescribeFields(NamesOf(AccountFields())); }},
      'h');
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  if (!operands.ok()) return FailUsage(operands.status());
  auto sentence = ReadSentence(*operands);
  if (!sentence.ok()) return Fail(sentence.status());
  sentence->with_associations |= with_associations;
  Client client;
  if (const absl::Status status = client.CheckCluster(sentence->List("cluster")); !status.ok())
    return Fail(status);
  return ExitStatus(sentence->verb == "list" || sentence->verb == "show"
                        ? Show(client, *sentence, style)
                        : Change(client, *sentence, confirmed));
}

}  // namespace weft
