#include "cli/weft/sim/sources.h"

#include <zlib.h>

#include <algorithm>
#include <memory>

#include "cli/client/client.h"
#include "config/build_tree.h"
#include "os/file.h"
#include "store/archive.h"

namespace weft {
namespace {

absl::StatusOr<Workload> ReadDatabase(const std::string& path) {
  Workload workload;
  WEFT_RETURN_IF_ERROR(
      Archive(path).ReadEnded({.sequence = INT64_MAX}, [&workload](const Job& job) {
        workload.Add(job);
        return true;
      }));
  workload.Finish();
  return workload;
}

}  // namespace

absl::StatusOr<Workload> LoadWorkload(const std::string& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) return SystemError(path);
  constexpr size_t kLargestTrace = size_t{8} << 30U;
  std::string text;
  std::string piece(size_t{1} << 20U, '\0');
  for (int count = 0;
       (count = gzread(file.get(), piece.data(), static_cast<unsigned>(piece.size()))) > 0;) {
    text.append(piece, 0, static_cast<size_t>(count));
    if (text.starts_with("SQLite format 3")) return ReadDatabase(path);
    if (text.size() > kLargestTrace)
      return Invalid(path, " holds more than the limit of ", kLargestTrace, " bytes");
  }
  int code = Z_OK;
  if (const char* error = gzerror(file.get(), &code); code != Z_OK) return Invalid(error);
  absl::StatusOr<Workload> workload = ReadWorkload(text, absl::LocalTimeZone());
  if (!workload.ok()) return Invalid(path, ":", workload.status().message());
  return workload;
}

absl::StatusOr<Workload> FetchWorkload(Time since) {
  WEFT_ASSIGN_OR_RETURN(const JobListing listing,
                        Client().ListJobs({.lookback = Lookback::kHistory, .since = since}));
  Workload workload;
  for (const JobView& view : listing.jobs) workload.Add(view.job);
  workload.Finish();
  return workload;
}

absl::Status AddStoredLicenses(Cluster& cluster) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView running, Client().Describe());
  std::vector<ResourceCount>& licenses = cluster.settings.licenses;
  for (const LicenseView& license : running.licenses) {
    if (std::ranges::count(licenses, license.name, &ResourceCount::name) == 0)
      licenses.push_back({license.name, "", license.total});
  }
  return absl::OkStatus();
}

absl::Status AddStoredAccounts(Cluster& cluster) {
  WEFT_ASSIGN_OR_RETURN(AccountListing listing, Client().ListAccounts());
  std::vector<Entity>& stored = listing.accounts.entities;
  // What the running cluster's own accounts.conf declares is for the configuration to replace.
  std::erase_if(stored, [](const Entity& entity) {
    return !entity.origin.empty() || !entity.through.empty();
  });
  for (Entity& entity : stored)
    std::erase_if(entity.attributes, [](const Attribute& each) { return !each.origin.empty(); });
  std::erase_if(stored, [](const Entity& entity) {
    return entity.kind == EntityKind::kUser && entity.attributes.empty();
  });
  WEFT_ASSIGN_OR_RETURN(AccountTree tree, BuildTree(cluster.accounts, listing.accounts));
  cluster.accounts = std::move(tree.merged);
  return absl::OkStatus();
}

}  // namespace weft
