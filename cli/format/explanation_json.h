// The output of `weft why` as JSON.
#pragma once

#include "cli/format/json.h"
#include "model/explanation.h"

namespace weft {

inline Json ToJson(const std::vector<Explanation>& explanations) {
  Json jobs = Json::array();
  for (const Explanation& each : explanations) {
    Json findings = Json::array();
    for (const Finding& finding : each.findings)
      findings.push_back(
          {{"topic", finding.topic},
           {"text", finding.text},
           {"time", finding.time == kNoTime ? Json() : Json(UnixSeconds(finding.time))}});
    jobs.push_back({{"job", each.job},
                    {"name", each.name},
                    {"state", std::string(StateName(each.state))},
                    {"reason", each.reason},
                    {"others", each.others},
                    {"findings", findings}});
  }
  return jobs;
}

}  // namespace weft
