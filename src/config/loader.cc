#include "config/loader.h"

#include "absl/strings/ascii.h"
#include "config/cluster_keys.h"
#include "config/gres_lines.h"
#include "config/node_lines.h"
#include "config/partition_lines.h"

namespace weft {
namespace {

// Lines are read by kind, so that their order in the file does not matter.
struct Lines {
  std::vector<Statement> settings;
  std::vector<Statement> nodes;
  std::vector<Statement> node_sets;
  std::vector<Statement> down_nodes;
  std::vector<Statement> partitions;
};

Lines SortLines(std::vector<Statement> statements, Diagnostics& diagnostics) {
  Lines lines;
  const std::map<std::string, std::vector<Statement>*> kinds = {
      {"NodeName", &lines.nodes},
      {"NodeSet", &lines.node_sets},
      {"DownNodes", &lines.down_nodes},
      {"PartitionName", &lines.partitions}};
  for (Statement& statement : statements) {
    const std::string& key = statement.settings.front().key;
    std::vector<Statement>* list = &lines.settings;
    std::vector<std::string> names;
    for (const auto& [name, of_kind] : kinds) {
      if (absl::EqualsIgnoreCase(key, name)) list = of_kind;
      names.push_back(name);
    }
    // Without this, every other key on a line that begins "NodeNme=" would earn an error.
    if (const std::string hint = DidYouMean(key, names); list == &lines.settings && !hint.empty()) {
      diagnostics.Error(statement.where, key, ": no such key in slurm.conf", hint);
    } else {
      list->push_back(std::move(statement));
    }
  }
  return lines;
}

void ReadSettings(const std::vector<Statement>& lines, Cluster& cluster, Diagnostics& diagnostics) {
  std::map<std::string, std::pair<Location, std::string>> seen;
  for (const Statement& line : lines) {
    for (const Setting& setting : line.settings) {
      const Field field(setting, line.where, diagnostics);
      const Text name = ClusterKeys().Apply(field, cluster.settings);
      if (name.empty() || name == "SlurmctldHost") continue;
      if (!Field::IsOneOf(name, kJobDefaultKeys)) cluster.shown[std::string(name)] = setting.value;
      auto& [where, value] = seen[absl::AsciiStrToLower(setting.key)];
      if (where.line > 0 && value != setting.value) {
        field.Say(Severity::kWarning, "this replaces ", Quoted(value), " from ", where.file, ":",
                  where.line);
      }
      where = line.where;
      value = setting.value;
    }
  }
  for (auto& [key, value] : DescribeSettings(cluster.settings))
    cluster.shown[key] = std::move(value);
}

// A file that need not exist.
std::vector<Statement> ReadOptional(StatementReader& reader, const std::string& path,
                                    Diagnostics& diagnostics) {
  auto statements = reader.Read(path);
  if (statements.ok()) return *std::move(statements);
  if (!absl::IsNotFound(statements.status()))
    diagnostics.Error({path}, statements.status().message());
  return {};
}

}  // namespace

LoadedConfig LoadConfig(const std::string& path, const FileReader& read) {
  LoadedConfig loaded;
  auto& [cluster, diagnostics, files, inclusions] = loaded;
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  StatementReader reader(read, folder, diagnostics);
  auto statements = reader.Read(path);
  if (!statements.ok()) {
    diagnostics.Error({path}, statements.status().message());
    return loaded;
  }
  const Lines lines = SortLines(*std::move(statements), diagnostics);
  ReadSettings(lines.settings, cluster, diagnostics);
  const NodeOrigins origins = ReadNodes(lines.nodes, cluster, diagnostics);
  for (const Statement& line : lines.node_sets) ReadNodeSet(line, cluster, diagnostics);
  for (const Statement& line : lines.down_nodes) ReadDownNodes(line, cluster, diagnostics);
  ReadPartitions(lines.partitions, cluster, diagnostics);
  ReadGresLines(ReadOptional(reader, folder + "gres.conf", diagnostics), origins, cluster,
                diagnostics);
  if (read(folder + "cgroup.conf").ok()) {
    diagnostics.Add({folder + "cgroup.conf"}, Severity::kNote,
                    "not read; Weft always confines a job's cores and memory");
  }
  if (loaded.ok() && cluster.nodes.empty()) diagnostics.Error({path}, "there is no NodeName line");
  if (loaded.ok() && cluster.partitions.empty()) {
    diagnostics.Warn({path}, "there is no PartitionName line, so no job can be submitted");
  }
  files = reader.files();
  inclusions = reader.inclusions();
  return loaded;
}

}  // namespace weft
