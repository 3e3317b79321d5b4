#include "cli/slurm/sacctmgr/dump.h"

#include <map>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "config/account_keys.h"
#include "model/requests.h"

namespace weft {
namespace {

using enum EntityKind;

std::string Quote(Text text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "''"}}), "'");
}

std::string DumpWords(const Entity& entity) {
  std::string text = entity.partition.empty() ? "" : ":Partition=" + Quote(entity.partition);
  for (const Attribute& attribute : entity.attributes) {
    if (attribute.key != "Parent")
      absl::StrAppend(&text, ":", attribute.key, "=", Quote(attribute.value));
  }
  return text;
}

// Splits at the colons outside quotes, except a colon within a TRES such as "gres/gpu:a100=2".
absl::StatusOr<std::vector<std::string>> SplitWords(Text line) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    std::string& word = words.back();
    if (quote != 0 && c == quote && (i + 1 == line.size() || line[i + 1] != quote)) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    } else if (quote == 0 && c == ':' &&
               !absl::StartsWithIgnoreCase(Text(word).substr(word.find_last_of("=,") + 1),
                                           kGresPrefix)) {
      words.emplace_back();
    } else {
      word += c;
      if (c == quote) ++i;
    }
  }
  if (quote != 0) return Invalid("a quote is never closed");
  return words;
}

class DumpReader {
 public:
  explicit DumpReader(DumpFaults faults) : skips_faults_(faults == DumpFaults::kSkip) {}

  absl::Status ReadOrSkip(Text line, const std::string& where) {
    const absl::Status status = Read(line, where);
    if (status.ok() || !skips_faults_) return WithContext(where, status);
    loaded_.warnings.push_back(absl::StrCat("the line ", Quoted(line), ": ", status.message()));
    return absl::OkStatus();
  }

  LoadedDump Take() { return std::move(loaded_); }

 private:
  absl::Status Read(Text line, const std::string& where) {
    where_ = where;
    if (absl::StartsWithIgnoreCase(line, "Name|")) columns_ = absl::StrSplit(line, '|');
    if (!columns_.empty())
      return absl::StartsWithIgnoreCase(line, "Name|") ? absl::OkStatus() : ReadRow(line);
    const std::pair<Text, Text> parts = absl::StrSplit(line, absl::MaxSplits('-', 1));
    const std::string kind = absl::AsciiStrToLower(absl::StripAsciiWhitespace(parts.first));
    WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> words,
                          SplitWords(absl::StripAsciiWhitespace(parts.second)));
    std::vector<Setting> settings;
    for (const std::string& word : std::span(words).subspan(1)) {
      // Portals such as ColdFront end a line with a colon.
      if (absl::StripAsciiWhitespace(word).empty()) continue;
      const std::pair<Text, Text> setting = absl::StrSplit(word, absl::MaxSplits('=', 1));
      if (!absl::StrContains(word, '=')) return Invalid(Quoted(word), " is not Key=Value");
      settings.push_back(
          {std::string(absl::StripAsciiWhitespace(setting.first)), std::string(setting.second)});
    }
    const std::string& name = words.front();
    if (kind == "parent") {
      parent_.clear();
      return Assign(ParseAccountName(name), parent_);
    }
    if (parent_.empty()) return Invalid("the name of its Parent is not valid");
    if (kind == "user") return ReadUser(name, std::move(settings));
    if (kind == "qos") return Put({kQos, name}, settings);
    if (kind == "cluster" || kind == "machine")
      return Put({kAccount, std::string(kRootAccount)}, settings);
    if (kind != "account" && kind != "project")
      return Invalid("a line begins with Cluster, Parent, Account, User or QOS, and a dash");
    settings.push_back({"Parent", parent_ == kRootAccount ? "" : parent_});
    return Put({kAccount, name}, settings);
  }

  // Adds as much of a setting as is valid. Flags and TRES are tried one at a time.
  void AddValidPart(Entity& entity, const Setting& setting) {
    const auto key = FindAccountKey(entity.kind, setting.key, false);
    const bool is_list =
        key.ok() && ((*key)->type == ValueType::kQosFlags || (*key)->type == ValueType::kTres);
    std::vector<std::string> items =
        is_list ? SplitList(setting.value) : std::vector{setting.value};
    std::erase_if(items, [&](const std::string& item) {
      Entity tried{entity.kind};
      const absl::Status status = SetAttribute(tried, {setting.key, item});
      if (!status.ok())
        loaded_.warnings.push_back(absl::StrCat(entity.Label(), ": ", setting.key, "=", item, " (",
                                                status.message(), ")"));
      return !status.ok();
    });
    if (!items.empty()) entity.attributes.push_back({setting.key, absl::StrJoin(items, ",")});
  }

  absl::Status Put(Entity entity, const std::vector<Setting>& settings) {
    WEFT_ASSIGN_OR_RETURN(entity.name, entity.kind == kAccount || entity.kind == kQos
                                           ? ParseAccountName(entity.name)
                                           : ParseMemberName(entity.name));
    Entity tried = entity;
    for (const auto& [key, value] : settings) {
      const absl::Status status = SetAttribute(tried, {key, value});
      if (!status.ok() && skips_faults_) {
        AddValidPart(entity, {key, value});
        continue;
      }
      if (absl::IsUnimplemented(status)) {
        loaded_.warnings.push_back(
            absl::StrCat(where_, ": warning: ", status.message(), ", so it is skipped"));
        continue;
      }
      WEFT_RETURN_IF_ERROR(status);
      entity.attributes.push_back({key, value});
    }
    loaded_.edit.changes.push_back({ChangeKind::kPut, std::move(entity)});
    return absl::OkStatus();
  }

  absl::Status ReadUser(const std::string& name, std::vector<Setting> settings) {
    Entity member{kMember, name, parent_};
    std::vector<Setting> own;
    std::erase_if(settings, [&](const Setting& setting) {
      if (absl::EqualsIgnoreCase(setting.key, "Partition")) {
        member.partition = setting.value;
        return true;
      }
      if (!FindAccountKey(kUser, setting.key, false).ok()) return false;
      own.push_back(setting);
      return true;
    });
    WEFT_RETURN_IF_ERROR(Put(std::move(member), settings));
    return own.empty() ? absl::OkStatus() : Put({kUser, name}, own);
  }

  absl::Status ReadRow(Text line) {
    // A description that comes last may contain the separator.
    const int most_splits =
        columns_.back() == "Descr" ? static_cast<int>(columns_.size()) - 1 : INT32_MAX;
    const std::vector<std::string> cells = absl::StrSplit(line, absl::MaxSplits('|', most_splits));
    if (cells.size() != columns_.size())
      return Invalid("the row has ", cells.size(), " cells, and the heading has ", columns_.size());
    std::vector<Setting> settings;
    for (size_t i = 1; i < cells.size(); ++i) {
      if (!cells[i].empty())
        settings.push_back({columns_[i] == "Descr" ? "Description" : columns_[i], cells[i]});
    }
    return Put({kQos, cells.front()}, settings);
  }

  bool skips_faults_;
  LoadedDump loaded_;
  std::string where_;
  std::string parent_{kRootAccount};
  std::vector<std::string> columns_;
};

}  // namespace

std::string WriteDump(const AccountListing& listing) {
  std::string text;
  std::string root;
  std::map<Text, const Entity*> users;
  std::map<Text, std::vector<const Entity*>> below;
  for (const Entity& entity : listing.accounts.entities) {
    if (entity.kind == kQos)
      absl::StrAppend(&text, "QOS - ", Quote(entity.name), DumpWords(entity), "\n");
    if (entity.kind == kUser) users[entity.name] = &entity;
    if (entity.kind == kMember && entity.through.empty()) below[entity.account].push_back(&entity);
    if (entity.kind == kAccount && entity.name == kRootAccount) {
      root = DumpWords(entity);
    } else if (entity.kind == kAccount) {
      below[entity.Find("Parent") == nullptr ? kRootAccount : entity.Value("Parent")].push_back(
          &entity);
    }
  }
  absl::StrAppend(&text, "Cluster - ", Quote(listing.cluster), root, "\n");
  for (const ShareView& view : listing.associations) {
    if (view.entity.kind != kAccount || !below.contains(view.entity.name)) continue;
    absl::StrAppend(&text, "Parent - ", Quote(view.entity.name), "\n");
    for (const Entity* entity : below[view.entity.name]) {
      const bool known_user = entity->kind == kMember && users.contains(entity->name);
      absl::StrAppend(&text, entity->kind == kMember ? "User - " : "Account - ",
                      Quote(entity->name), DumpWords(*entity),
                      known_user ? DumpWords(*users[entity->name]) : "", "\n");
    }
  }
  return text;
}

absl::StatusOr<LoadedDump> ReadDump(Text path, Text text, DumpFaults faults) {
  DumpReader reader(faults);
  int number = 0;
  for (Text line : SplitLines(text)) {
    const std::string where = absl::StrCat(path, ":", ++number);
    line = absl::StripAsciiWhitespace(line);
    if (!line.empty() && line[0] != '#') WEFT_RETURN_IF_ERROR(reader.ReadOrSkip(line, where));
  }
  LoadedDump loaded = reader.Take();
  if (loaded.edit.changes.empty()) return Invalid(path, " has no account, user or QOS");
  return loaded;
}

}  // namespace weft
