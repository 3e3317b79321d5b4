#include "pam/options.h"

#include <strings.h>

#include <initializer_list>
#include <string_view>
#include <utility>

namespace weft::pam {
namespace {

// These functions return what is wrong with the value, or "".
template <typename T>
std::string Choose(const std::string& value,
                   std::initializer_list<std::pair<const char*, T>> choices, T& target) {
  std::string names;
  for (const auto& [name, choice] : choices) {
    if (strcasecmp(name, value.c_str()) == 0) {
      target = choice;
      return "";
    }
    names.append(names.empty() ? "" : ", ").append(name);
  }
  return "the value must be one of " + names;
}

std::string ChooseFlag(const std::string& value, bool& target) {
  return Choose<bool>(value, {{"1", true}, {"0", false}, {"true", true}, {"false", false}}, target);
}

std::string ChooseLevel(const std::string& value, int& target) {
  return Choose<int>(value,
                     {{"quiet", LOG_CRIT},
                      {"fatal", LOG_CRIT},
                      {"error", LOG_ERR},
                      {"info", LOG_INFO},
                      {"verbose", LOG_INFO},
                      {"debug", LOG_DEBUG},
                      {"debug2", LOG_DEBUG},
                      {"debug3", LOG_DEBUG},
                      {"debug4", LOG_DEBUG},
                      {"debug5", LOG_DEBUG}},
                     target);
}

std::string TakeText(const std::string& value, std::string& target) {
  if (value.empty()) return "it needs a value";
  target = value;
  return "";
}

std::string Apply(std::string_view key, const std::string& value, Options& options) {
  constexpr std::pair kDeny("deny", Action::kDeny);
  constexpr std::pair kAllow("allow", Action::kAllow);
  constexpr std::pair kIgnore("ignore", Action::kIgnore);
  constexpr std::pair kNewest("newest", Action::kNewest);
  if (key == "action_no_jobs") return Choose<Action>(value, {kDeny, kIgnore}, options.no_jobs);
  if (key == "action_unknown")
    return Choose<Action>(value, {kNewest, kAllow, kDeny}, options.several_jobs);
  if (key == "action_adopt_failure")
    return Choose<Action>(value, {kDeny, kAllow}, options.adopt_failure);
  if (key == "action_generic_failure")
    return Choose<Action>(value, {kDeny, kAllow, kIgnore}, options.generic_failure);
  if (key == "ignore_root") return ChooseFlag(value, options.ignore_root);
  if (key == "join_container") return ChooseFlag(value, options.join_namespace);
  // Jobs have no X11 forwarding of their own, so sshd's applies with either value.
  if (bool unused = false; key == "disable_x11") return ChooseFlag(value, unused);
  if (key == "log_level") return ChooseLevel(value, options.log_level);
  if (key == "nodename") return TakeText(value, options.node);
  if (key == "service") return TakeText(value, options.service);
  if (key == "spool") return TakeText(value, options.spool);
  return "there is no such option";
}

}  // namespace

Options ParseOptions(std::span<const char* const> arguments) {
  Options options;
  for (const std::string_view argument : arguments) {
    const size_t equals = argument.find('=');
    const std::string value(equals == std::string_view::npos ? "" : argument.substr(equals + 1));
    const std::string error = Apply(argument.substr(0, equals), value, options);
    if (!error.empty() && options.error.empty())
      options.error.append(argument).append(": ").append(error);
  }
  return options;
}

}  // namespace weft::pam
