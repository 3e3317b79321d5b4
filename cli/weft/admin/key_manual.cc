#include "cli/weft/admin/key_manual.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "config/account_keys.h"
#include "config/cluster_keys.h"
#include "config/gres_lines.h"
#include "config/node_keys.h"
#include "config/node_lines.h"
#include "config/partition_lines.h"
#include "config/passive_keys.h"
#include "config/reservation_keys.h"
#include "config/topology_lines.h"
#include "config/unread_files.h"

namespace weft {
namespace {

std::string Names(Text names) {
  std::vector<Text> each = absl::StrSplit(names, ' ', absl::SkipEmpty());
  std::ranges::sort(each);
  return absl::StrCat("`", absl::StrJoin(each, "` `"), "`");
}

std::string HonouredRows(const KeyList& list) {
  const std::string all = absl::StrJoin(list.honoured, " ");
  std::vector<Text> wholly = absl::StrSplit(all, ' ', absl::SkipEmpty());
  std::string partly;
  for (const auto& [line_kind, names, limit] : PartlyHonouredKeyTable()) {
    if (line_kind != list.line_kind) continue;
    for (const Text name : absl::StrSplit(names, ' ')) std::erase(wholly, name);
    absl::StrAppend(&partly, "| ", Names(names), " | Partly honoured: ", limit, " |\n");
  }
  return absl::StrCat("| ", Names(absl::StrJoin(wholly, " ")), " | Honoured |\n", partly);
}

}  // namespace

std::string KeyManual() {
  KeyList accounts{"in accounts.conf and sacctmgr"};
  for (const AccountKey& key : AccountKeys()) accounts.honoured.push_back(key.names);
  std::string text;
  for (const KeyList& list :
       {ClusterKeys().List(), NodeKeyList(), PartitionKeyList(), GresKeyList(), CgroupKeyList(),
        TopologyKeyList(), accounts, ReservationKeyList()}) {
    absl::StrAppend(&text, "\n## Keys ", list.line_kind, "\n\n| Keys | In Weft |\n|---|---|\n",
                    HonouredRows(list));
    for (const PassiveKeys& keys : list.passive) {
      const Text verdict = keys.severity == Severity::kError     ? "Refused: "
                           : keys.severity == Severity::kWarning ? "No effect, with a warning: "
                                                                 : "Noted: ";
      absl::StrAppend(&text, "| ", Names(keys.names), " | ", verdict, keys.explanation, " |\n");
    }
  }
  text += "\n## Other files beside slurm.conf\n\n| Files | In Weft |\n|---|---|\n";
  for (const auto& [names, difference] : UnreadFileTable())
    absl::StrAppend(&text, "| ", Names(names), " | Not read, with a warning: ", difference, " |\n");
  return text;
}

}  // namespace weft
