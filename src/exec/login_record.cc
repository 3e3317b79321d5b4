#include "exec/login_record.h"

#include <charconv>

namespace weft {
namespace {

template <typename Number>
bool ReadLoginNumber(std::string_view text, Number& number) {
  const std::from_chars_result read = std::from_chars(text.begin(), text.end(), number);
  return read.ec == std::errc() && read.ptr == text.end();
}

void ReadLoginNodeField(std::string_view key, std::string_view value, LoginNode& node) {
  if (key == "cgroup") node.cgroups.emplace_back(value);
  if (key == "mount_namespace") node.mount_namespace = value;
  if (key == "root") node.root = value;
  if (key == "variable") node.variables.emplace_back(value);
}

}  // namespace

std::string SerializeLoginRecord(const LoginRecord& record) {
  std::string bytes;
  const auto add = [&bytes](std::string_view key, const std::string& value) {
    // A value ends at its first zero byte, so it cannot add a key.
    bytes.append(key).append("=").append(value, 0, value.find('\0')).push_back('\0');
  };
  add("job", std::to_string(record.job));
  add("uid", std::to_string(record.uid));
  add("lease", std::to_string(record.lease));
  add("step", record.of_extern_step ? "extern" : "batch");
  for (const LoginNode& node : record.nodes) {
    add("node", node.name);
    for (const std::string& directory : node.cgroups) add("cgroup", directory);
    add("mount_namespace", node.mount_namespace);
    add("root", node.root);
    for (const std::string& variable : node.variables) add("variable", variable);
  }
  add("end", "");
  return bytes;
}

std::optional<LoginRecord> ParseLoginRecord(std::string_view bytes) {
  LoginRecord record;
  bool has_uid = false;
  for (size_t end = bytes.find('\0'); end != std::string_view::npos; end = bytes.find('\0')) {
    const std::string_view field = bytes.substr(0, end);
    bytes.remove_prefix(end + 1);
    const std::string_view key = field.substr(0, field.find('='));
    const std::string_view value = field.substr(field.find('=') + 1);
    if (key == "end" && has_uid && record.job != 0) return record;
    if (key == "job") ReadLoginNumber(value, record.job);
    if (key == "uid") has_uid = ReadLoginNumber(value, record.uid);
    if (key == "lease") ReadLoginNumber(value, record.lease);
    if (key == "step") record.of_extern_step = value == "extern";
    if (key == "node") record.nodes.emplace_back().name = value;
    if (!record.nodes.empty()) ReadLoginNodeField(key, value, record.nodes.back());
  }
  return std::nullopt;
}

}  // namespace weft
