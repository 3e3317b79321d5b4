#include "cli/options/container_options.h"

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "os/file.h"

namespace weft {
namespace {

// "SOURCE[:TARGET[:FLAGS]],...", with '+' between the flags.
absl::Status AddMounts(Text value, Container& container) {
  for (const std::string& item : SplitList(value)) {
    const std::vector<std::string> parts = absl::StrSplit(item, absl::MaxSplits(':', 2));
    ContainerMount mount{AbsolutePath(parts.front())};
    mount.target = parts.size() > 1 ? parts[1] : mount.source;
    while (mount.target.size() > 1 && mount.target.ends_with('/')) mount.target.pop_back();
    for (const Text flag :
         absl::StrSplit(parts.size() > 2 ? Text(parts[2]) : "", '+', absl::SkipEmpty())) {
      if (flag != "ro" && flag != "rw" && flag != "bind" && flag != "rbind" && flag != "rprivate" &&
          flag != "private")
        return Invalid(Quoted(flag), " is not ro or rw");
      mount.read_only |= flag == "ro";
    }
    container.mounts.push_back(std::move(mount));
  }
  return absl::OkStatus();
}

absl::Status SetImage(Text value, Container& container) {
  const bool is_path = absl::StartsWith(value, ".") || absl::EndsWith(value, ".sif") ||
                       absl::EndsWith(value, ".sqsh");
  container.image =
      is_path && !absl::StrContains(value, "://") ? AbsolutePath(value) : std::string(value);
  return value.empty() ? Invalid("it is empty") : absl::OkStatus();
}

}  // namespace

Options ContainerOptions(std::shared_ptr<const Container>& container) {
  const auto edit = [&container](auto change) -> Action {
    return [&container, change](Text value) {
      auto copy =
          container ? std::make_shared<Container>(*container) : std::make_shared<Container>();
      container = copy;
      return change(value, *copy);
    };
  };
  const auto text = [&edit](std::string Container::* member) {
    return edit([member](Text value, Container& each) { return SetText(each.*member)(value); });
  };
  const auto flag = [&edit](auto member, bool is_on) {
    return edit([member, is_on](Text, Container& each) {
      each.*member = is_on;
      return absl::OkStatus();
    });
  };
  return {
      {"container-image", 0, "IMAGE", "Run in this image: a path, or [REGISTRY#]IMAGE[:TAG]",
       edit(SetImage)},
      {"container", 0, "FOLDER", "Run in this OCI bundle",
       edit([](Text value, Container& each) { return SetText(each.bundle)(AbsolutePath(value)); }),
       "CONTAINER"},
      {"container-mounts", 0, "SOURCE[:TARGET[:ro]],...", "Show these paths in the container",
       edit(AddMounts)},
      {"container-workdir", 0, "PATH", "The working directory in the container",
       text(&Container::work_dir)},
      {"container-name container-id", 0, "NAME",
       "Name the container; a later step may give only the name", text(&Container::name),
       "CONTAINER_ID"},
      {"container-env", 0, "NAMES", "Variables that override those of the image",
       edit([](Text value, Container& each) {
         std::ranges::copy(SplitList(value), std::back_inserter(each.variables));
         return absl::OkStatus();
       })},
      {"container-mount-home", 0, "", "Show your home directory in the container",
       flag(&Container::mounts_home, true)},
      {"no-container-mount-home", 0, "", "Hide it", flag(&Container::mounts_home, false)},
      {"container-remap-root", 0, "", "Appear as root in the container",
       flag(&Container::remaps_root, true)},
      {"no-container-remap-root", 0, "", "", flag(&Container::remaps_root, false)},
      {"container-writable", 0, "", "Let tasks write to the container's files",
       flag(&Container::is_writable, true)},
      {"container-readonly", 0, "", "", flag(&Container::is_writable, false)},
      {"container-entrypoint", 0, "", "Run the command through the image's entry point",
       flag(&Container::runs_entrypoint, true)},
      {"no-container-entrypoint", 0, "", "", flag(&Container::runs_entrypoint, false)},
      Unsupported("container-save", 0, "PATH", "build images with the runtime's own commands"),
  };
}

std::shared_ptr<const Container> InheritContainer(std::shared_ptr<const Container> own,
                                                  const std::shared_ptr<const Container>& earlier) {
  if (!own) return earlier;
  if (!earlier || !own->image.empty() || !own->bundle.empty()) return own;
  auto joined = std::make_shared<Container>(*own);
  joined->image = earlier->image;
  joined->bundle = earlier->bundle;
  return joined;
}

}  // namespace weft
