// What scontrol's commands share.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/client/client.h"
#include "cli/client/console.h"
#include "cli/json/document.h"

namespace weft {

struct Session {
  Client client;
  std::vector<std::string> clusters;
  bool all = false;
  bool with_future_nodes = false;
  JsonStyle json;
  bool details = false;
  bool one_line = false;
  bool quiet = false;
};

// A command word, which may be abbreviated, and the function that handles the words after it.
struct Verb {
  Text name;
  size_t shortest;
  absl::Status (*run)(Session&, const Words&);
  Text help;
};

absl::Status Dispatch(std::span<const Verb> verbs, Session& session, const Words& words,
                      Text complaint);

// `scontrol show ENTITY [NAME]`
absl::Status Show(Session& session, const Words& words);

// Sends the request, and turns the jobs' faults into one error.
absl::Status Control(Session& session, const JobControl& control);

}  // namespace weft
