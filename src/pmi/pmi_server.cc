#include "pmi/pmi_server.h"

#include <array>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/text.h"

namespace weft {
namespace {

constexpr size_t kLongestValue = 1024;
constexpr size_t kLongestCommand = size_t{1} << 20U;
constexpr size_t kLengthDigits = 6;
constexpr const char* kMapping = "PMI_process_mapping";

// "(vector,(FIRST NODE,NODES,RANKS ON EACH),...)"
std::string DescribeMapping(const std::vector<uint32_t>& node_of_rank) {
  std::vector<std::array<uint32_t, 3>> blocks;
  for (size_t first = 0, last = 0; first < node_of_rank.size(); first = last) {
    const uint32_t node = node_of_rank[first];
    while (last < node_of_rank.size() && node_of_rank[last] == node) ++last;
    const auto ranks = static_cast<uint32_t>(last - first);
    if (!blocks.empty() && blocks.back()[0] + blocks.back()[1] == node &&
        blocks.back()[2] == ranks) {
      ++blocks.back()[1];
    } else {
      blocks.push_back({node, 1, ranks});
    }
  }
  std::string text = "(vector";
  for (const auto& [node, nodes, ranks] : blocks)
    absl::StrAppend(&text, ",(", node, ",", nodes, ",", ranks, ")");
  return text + ")";
}

// In PMI-2 a doubled separator stands for itself.
std::map<std::string, std::string> SplitFields(Text text, char separator) {
  std::vector<std::string> items(1);
  for (size_t i = 0; i < text.size(); ++i) {
    const bool doubled = separator == ';' && text.substr(i, 2) == ";;";
    if (text[i] == separator && !doubled) {
      items.emplace_back();
    } else {
      items.back() += text[i];
    }
    i += doubled ? 1 : 0;
  }
  std::map<std::string, std::string> fields;
  for (const std::string& item : items)
    fields.insert(
        std::pair<std::string, std::string>(absl::StrSplit(item, absl::MaxSplits('=', 1))));
  return fields;
}

int ExitStatus(const std::string& text) {
  int status = 1;
  return absl::SimpleAtoi(text, &status) ? status & UINT8_MAX : 1;
}

}  // namespace

PmiServer::PmiServer(std::string job_name, std::vector<uint32_t> node_of_rank)
    : job_name_(std::move(job_name)),
      node_of_rank_(std::move(node_of_rank)),
      clients_(node_of_rank_.size()) {
  // A mapping that is too long is left out, and MPI then works it out by itself.
  if (std::string mapping = DescribeMapping(node_of_rank_); mapping.size() < kLongestValue)
    values_[kMapping] = std::move(mapping);
}

std::optional<PmiServer::Fields> PmiServer::TakeCommand(Client& client, Effects& effects) {
  std::string& unread = client.unread;
  size_t start = 0;
  size_t length = unread.find('\n');
  if (client.second_version) {
    start = kLengthDigits;
    if (unread.size() < start) return std::nullopt;
    if (!absl::SimpleAtoi(unread.substr(0, start), &length)) unread.resize(kLongestCommand + 1);
  }
  if (unread.size() > kLongestCommand) {
    effects.complaint = "what it wrote to PMI_FD is not PMI";
    unread.clear();
  }
  if (length > unread.size() || start + length > unread.size()) return std::nullopt;
  Fields command =
      SplitFields(Text(unread).substr(start, length), client.second_version ? ';' : ' ');
  unread.erase(0, client.second_version ? start + length : length + 1);
  return command;
}

void PmiServer::Answer(uint32_t rank, const Fields& command, const std::string& reply,
                       const std::vector<std::pair<Text, std::string>>& fields, Effects& effects) {
  const bool second = clients_[rank].second_version;
  std::string text = absl::StrCat("cmd=", second ? command.at("cmd") + "-response" : reply);
  if (second && command.contains("thrid")) absl::StrAppend(&text, ";thrid=", command.at("thrid"));
  if (fields.empty() || fields.front().first != "rc")
    absl::StrAppend(&text, second ? ";" : " ", "rc=0");
  for (const auto& [key, value] : fields)
    absl::StrAppend(&text, second ? ";" : " ", key, "=",
                    second ? absl::StrReplaceAll(value, {{";", ";;"}}) : value);
  effects.replies.push_back(
      {rank, second ? absl::StrFormat("%-6d%s;", text.size() + 1, text) : text + "\n"});
}

void PmiServer::EnterBarrier(uint32_t rank, Fields command, Effects& effects) {
  if (!std::exchange(clients_[rank].in_barrier, std::move(command))) ++in_barrier_;
  if (in_barrier_ < clients_.size()) return;
  in_barrier_ = 0;
  for (uint32_t each = 0; each < clients_.size(); ++each) {
    Answer(each, *std::exchange(clients_[each].in_barrier, std::nullopt), "barrier_out", {},
           effects);
  }
}

void PmiServer::ServeFirst(uint32_t rank, Fields command, Effects& effects) {
  const std::string name = command["cmd"];
  const auto answer = [&](const std::string& reply,
                          const std::vector<std::pair<Text, std::string>>& fields) {
    Answer(rank, command, reply, fields, effects);
  };
  if (name == "init") {
    const bool second = command["pmi_version"] == "2";
    answer("response_to_init",
           {{"pmi_version", second ? "2" : "1"}, {"pmi_subversion", second ? "0" : "1"}});
    clients_[rank].second_version = second;
    effects.initialized = true;
  } else if (name == "get_maxes") {
    answer("maxes", {{"kvsname_max", "256"},
                     {"keylen_max", "64"},
                     {"vallen_max", absl::StrCat(kLongestValue)}});
  } else if (name == "get_appnum") {
    answer("appnum", {{"appnum", "0"}});
  } else if (name == "get_universe_size") {
    answer("universe_size", {{"size", absl::StrCat(clients_.size())}});
  } else if (name == "get_my_kvsname") {
    answer("my_kvsname", {{"kvsname", job_name_}});
  } else if (name == "put") {
    values_[command["key"]] = command["value"];
    answer("put_result", {});
  } else if (name == "get" && values_.contains(command["key"])) {
    answer("get_result", {{"value", values_[command["key"]]}});
  } else if (name == "get") {
    answer("get_result", {{"rc", "-1"}, {"msg", "key_not_found"}});
  } else if (name == "barrier_in") {
    EnterBarrier(rank, std::move(command), effects);
  } else if (name == "finalize") {
    answer("finalize_ack", {});
    effects.initialized = false;
  } else if (name == "abort") {
    effects.abort_status = ExitStatus(command["exitcode"]);
  } else {
    effects.complaint = absl::StrCat(
        "the PMI command ", Quoted(name.empty() ? command["mcmd"] : name), " is not supported");
  }
}

void PmiServer::AnswerLookup(uint32_t rank, const Fields& command, const Fields& values,
                             Effects& effects) {
  const auto found = values.find(command.at("key"));
  if (found == values.end()) return Answer(rank, command, "", {{"found", "FALSE"}}, effects);
  Answer(rank, command, "", {{"found", "TRUE"}, {"value", found->second}}, effects);
}

void PmiServer::ServeSecond(uint32_t rank, Fields command, Effects& effects) {
  const std::string name = command["cmd"];
  const std::string key = command["key"];
  Fields& node_values = node_values_[node_of_rank_[rank]];
  if (name == "fullinit") {
    Answer(rank, command, "",
           {{"pmi-version", "2"},
            {"pmi-subversion", "0"},
            {"rank", absl::StrCat(rank)},
            {"size", absl::StrCat(clients_.size())},
            {"appnum", "0"},
            {"debugged", "FALSE"},
            {"pmiverbose", "FALSE"}},
           effects);
  } else if (name == "job-getid") {
    Answer(rank, command, "", {{"jobid", job_name_}}, effects);
  } else if (name == "kvs-put" || name == "info-putnodeattr") {
    (name == "kvs-put" ? values_ : node_values)[key] = command["value"];
    Answer(rank, command, "", {}, effects);
    for (uint32_t each = 0; name != "kvs-put" && each < clients_.size(); ++each) {
      std::optional<Fields>& waiting = clients_[each].awaits_attribute;
      if (waiting && node_of_rank_[each] == node_of_rank_[rank] && waiting->at("key") == key) {
        AnswerLookup(each, *std::exchange(waiting, std::nullopt), node_values, effects);
      }
    }
  } else if (name == "kvs-fence") {
    EnterBarrier(rank, std::move(command), effects);
  } else if (name == "info-getjobattr" && key == "universeSize") {
    AnswerLookup(rank, command, {{key, absl::StrCat(clients_.size())}}, effects);
  } else if (name == "kvs-get" || name == "info-getjobattr") {
    AnswerLookup(rank, command, values_, effects);
  } else if (name == "info-getnodeattr" && command["wait"] == "TRUE" &&
             !node_values.contains(key)) {
    clients_[rank].awaits_attribute = std::move(command);
  } else if (name == "info-getnodeattr") {
    AnswerLookup(rank, command, node_values, effects);
  } else if (name == "finalize") {
    Answer(rank, command, "", {}, effects);
    effects.initialized = false;
    // The next MPI program that this task runs begins with a line of PMI-1 again.
    clients_[rank].second_version = false;
  } else if (name == "abort") {
    effects.abort_status = 1;
  } else {
    Answer(rank, command, "", {{"rc", "-1"}, {"errmsg", "not supported"}}, effects);
  }
}

PmiServer::Effects PmiServer::Receive(uint32_t rank, Text bytes) {
  Effects effects;
  if (rank >= clients_.size()) return effects;
  Client& client = clients_[rank];
  absl::StrAppend(&client.unread, bytes);
  while (std::optional<Fields> command = TakeCommand(client, effects)) {
    if (client.second_version) {
      ServeSecond(rank, *std::move(command), effects);
    } else {
      ServeFirst(rank, *std::move(command), effects);
    }
  }
  return effects;
}

}  // namespace weft
