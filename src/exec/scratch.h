// One job's scratch space on one node.
#pragma once

#include <string>

#include "os/file.h"
#include "weft/agent/spool.pb.h"

namespace weft {

// It lies in a folder of the agent's, so that the user cannot put anything else in its place.
class Scratch {
 public:
  Scratch(const spool::ExternSpec& spec, int node)
      : spec_(spec), outer_(absl::StrCat(spec.stem(), node)) {}

  // If this is true, Make must be called in a namespace for this node alone.
  bool NeedsNamespace() const;
  absl::Status Make(const spool::Identity& owner);
  // Where the job finds it.
  std::string path() const { return spec_.mount().empty() ? Inner() : spec_.mount(); }

  // Call it before releasing the namespace. It discards unwritten data instead of flushing it.
  void Abandon();
  // Call it after releasing the namespace. It follows no links, and succeeds if there is nothing to
  // remove.
  absl::Status Remove() const;

 private:
  std::string Inner() const { return outer_ + "/tmp"; }
  bool NeedsImage() const;

  const spool::ExternSpec& spec_;
  std::string outer_;
  Fd image_;
};

}  // namespace weft
