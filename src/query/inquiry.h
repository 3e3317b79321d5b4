// What the parts of an explanation share.
#pragma once

#include <string>
#include <vector>

#include "model/explanation.h"
#include "query/queries.h"

namespace weft {

// Collects the findings about one job, and names nothing that the caller may not see.
class Inquiry {
 public:
  Inquiry(const QueryContext& context, std::vector<Finding>& findings)
      : context_(context), findings_(findings) {}

  const Snapshot& live() const { return context_.snapshot; }
  const Caller& caller() const { return context_.caller; }
  Time now() const { return context_.now; }
  Privacy privacy() const;

  template <typename... ServiceContext>
  void Say(Text topic, const ServiceContext&... parts) {
    SayWhen(topic, kNoTime, parts...);
  }
  // The time ends the sentence.
  template <typename... ServiceContext>
  void SayWhen(Text topic, Time time, const ServiceContext&... parts) {
    findings_.push_back({std::string(topic), absl::StrCat(parts...), time});
  }

  bool MaySee(const Job& job) const;
  // "job 24 of ann", or "another user's job".
  std::string Name(const Job& job) const;
  std::string Name(const std::vector<NodeIndex>& nodes) const;
  // That a started job holds something, and until when.
  void SayHolder(const Job& job, Text what);

 private:
  const QueryContext& context_;
  std::vector<Finding>& findings_;
};

// For a job that is in line: what it lacks, and who has that.
void ExplainBlockage(Inquiry& inquiry, const JobEntry& entry);
// Its place, its priority, its start and what would bring that forward.
void ExplainExpectedStart(Inquiry& inquiry, const JobEntry& entry, const JobView& view);

}  // namespace weft
