// The routes of the REST API. One table serves them and describes them for OpenAPI.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "cli/client/client.h"
#include "cli/json/document.h"

namespace weft {

// A key that a route's answers have, beside `meta`, `errors` and `warnings`. Clients that were
// generated from Slurm's schema refuse an answer that lacks one, even if it reports an error. So a
// key that the route's handler has not set gets its type's empty value.
struct AnswerKey {
  Text name;
  JsonDescriber describe;
  void (*add_empty)(JsonDocument& answer, Text name);
  uint32_t since;
  uint32_t until;

  template <typename T>
  static AnswerKey Of(Text key, uint32_t first = kFirstJsonVersion,
                      uint32_t last = kLastJsonVersion) {
    return {key, DescribeJson<T>, [](JsonDocument& answer, Text empty) { answer.Add(empty, T()); },
            first, last};
  }
  template <typename Record>
  static AnswerKey ListOf(Text key) {
    return Of<std::vector<Record>>(key);
  }
};

// One request, on its way through its route's handler.
struct RestCall {
  Client& client;    // It has the caller's rights, and no others.
  std::string name;  // The last part of the path, if the route's ends in {...}.
  std::map<std::string, std::string> query;
  Text body;
  JsonDocument& answer;
  std::vector<AnswerKey> unset_keys;  // Of the route, in the version that was asked for.

  // The items of a parameter, which may be a comma-separated list.
  Words List(const char* parameter) const;
  bool IsSet(const char* parameter) const;

  // Adds a key to the answer, unless this version of the route lacks it.
  template <typename T>
  void Set(Text key, const T& value) {
    if (std::erase_if(unset_keys, [key](const AnswerKey& each) { return each.name == key; }) > 0)
      answer.Add(key, value);
  }
};

struct RestRoute {
  Text method;
  Text api;   // "slurm" or "slurmdb"
  Text path;  // After the version, as in "job/{job_id}".
  Text summary;
  absl::Status (*handle)(RestCall&);
  // The parameters that it takes, separated by blanks. Any other is refused.
  Text parameters;
  std::vector<AnswerKey> answer;
  JsonDescriber describe_body = nullptr;

  std::vector<AnswerKey> AnswerIn(uint32_t version) const;
};

// Clients take the first record of `job/ID` for the job with that id, though its array's other
// tasks or its other components follow.
void SortById(JobListing& listing);
const std::vector<RestRoute>& ControllerRoutes();
const std::vector<RestRoute>& AccountingRoutes();

}  // namespace weft
