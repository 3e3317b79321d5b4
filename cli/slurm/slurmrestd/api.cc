#include "cli/slurm/slurmrestd/api.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "cli/format/error_numbers.h"
#include "cli/slurm/slurmrestd/routes.h"

namespace weft {
namespace {

constexpr int kHttpOk = 200;

JsonError ErrorOf(const RestRequest& request, const absl::Status& status) {
  const Text message = status.message();
  const ErrorNumber* known = ErrorNumberIn(message);
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(message, absl::MaxSplits(": ", 1));
  const bool has_phrase =
      known != nullptr && absl::StartsWith(message, known->Stem()) && !parts.second.empty();
  return {has_phrase ? parts.second : std::string(message),
          has_phrase ? parts.first : std::string(message), known == nullptr ? -1 : known->number,
          absl::StrCat(request.method, " ", request.path)};
}

int HttpStatusOf(const absl::Status& status) {
  using enum absl::StatusCode;
  constexpr auto kStatuses =
      std::to_array<std::pair<absl::StatusCode, int>>({{kOk, kHttpOk},
                                                       {kInvalidArgument, 400},
                                                       {kOutOfRange, 400},
                                                       {kUnimplemented, 400},
                                                       {kUnauthenticated, 401},
                                                       {kPermissionDenied, 403},
                                                       {kNotFound, 404},
                                                       {kFailedPrecondition, 422},
                                                       {kResourceExhausted, 429},
                                                       {kUnavailable, 502}});
  const auto* known =
      std::ranges::find(kStatuses, status.code(), &std::pair<absl::StatusCode, int>::first);
  return known == kStatuses.end() ? 500 : known->second;
}

std::vector<const RestRoute*> RoutesOf(const Words& apis) {
  std::vector<const RestRoute*> routes;
  for (const std::vector<RestRoute>* table : {&ControllerRoutes(), &AccountingRoutes()}) {
    for (const RestRoute& route : *table) {
      if (std::ranges::count(apis, route.api) > 0) routes.push_back(&route);
    }
  }
  return routes;
}

// Sets `name` to what stands in place of the route's {...}.
bool MatchesPath(const RestRoute& route, Text path, std::string& name) {
  const size_t brace = route.path.find('{');
  if (brace == Text::npos) return path == route.path;
  if (!absl::ConsumePrefix(&path, route.path.substr(0, brace)) || path.empty() ||
      absl::StrContains(path, '/'))
    return false;
  name = std::string(path);
  return true;
}

absl::Status CheckParameters(const RestRoute& route, const RestRequest& request) {
  const Words known = absl::StrSplit(route.parameters, ' ', absl::SkipEmpty());
  for (const auto& [name, value] : request.query) {
    if (std::ranges::count(known, name) == 0)
      return Invalid("the parameter ", Quoted(name), " is not supported", DidYouMean(name, known));
  }
  return absl::OkStatus();
}

Json DescribeOperation(const RestRoute& route, uint32_t version, Json& components) {
  const auto content = [](Json schema) {
    return Json{{"application/json", {{"schema", std::move(schema)}}}};
  };
  Json answer = {{"type", "object"}};
  Json& keys = answer["properties"];
  for (const AnswerKey& key : route.AnswerIn(version))
    keys[std::string(key.name)] = key.describe(version, components);
  keys["meta"] = DescribeJson<JsonMeta>(version, components);
  keys["errors"] = DescribeJson<std::vector<JsonError>>(version, components);
  keys["warnings"] = DescribeJson<std::vector<JsonWarning>>(version, components);
  const size_t brace = route.path.find('{');
  Json operation = {
      {"summary", std::string(route.summary)},
      {"tags", {std::string(route.api)}},
      {"operationId",
       absl::StrCat(route.api, "_v00", version, "_", absl::AsciiStrToLower(route.method), "_",
                    absl::StrReplaceAll(route.path, {{"/", "_"}, {"{", "by_"}, {"}", ""}}))},
      {"parameters", Json::array()},
      {"responses",
       {{"200", {{"description", "Success"}, {"content", content(answer)}}},
        {"default", {{"description", "The cause is in `errors`"}, {"content", content(answer)}}}}}};
  const auto add_parameter = [&operation](Text name, bool is_in_path) {
    operation["parameters"].push_back({{"name", std::string(name)},
                                       {"in", is_in_path ? "path" : "query"},
                                       {"required", is_in_path},
                                       {"schema", DescribeJsonScalar("string")}});
  };
  if (brace != Text::npos)
    add_parameter(route.path.substr(brace + 1, route.path.size() - brace - 2), true);
  for (const Text name : absl::StrSplit(route.parameters, ' ', absl::SkipEmpty()))
    add_parameter(name, false);
  if (route.describe_body != nullptr)
    operation["requestBody"]["content"] = content(route.describe_body(version, components));
  return operation;
}

}  // namespace

std::vector<AnswerKey> RestRoute::AnswerIn(uint32_t version) const {
  std::vector<AnswerKey> keys = answer;
  std::erase_if(
      keys, [version](const AnswerKey& key) { return version < key.since || version > key.until; });
  return keys;
}

Words RestCall::List(const char* parameter) const {
  return query.contains(parameter) ? SplitList(query.at(parameter)) : Words();
}

bool RestCall::IsSet(const char* parameter) const {
  return query.contains(parameter) && ParseYesNo(query.at(parameter)).value_or(true);
}

RestResponse RestApi::Refuse(const RestRequest& request, const absl::Status& status) const {
  JsonDocument answer(versions_.back(), cluster_);
  answer.AddError(ErrorOf(request, status));
  return {HttpStatusOf(status), std::move(answer).Finish()};
}

RestResponse RestApi::Answer(const RestRequest& request, Client& client) const {
  const Text path = absl::StripSuffix(absl::StripPrefix(request.path, "/"), "/");
  if (request.method == "GET" &&
      (path == "openapi" || path == "openapi.json" || path == "openapi/v3"))
    return {kHttpOk, Dump(OpenApi())};
  const std::vector<Text> parts = absl::StrSplit(path, absl::MaxSplits('/', 2));
  const auto version =
      std::ranges::find(versions_, parts.size() == 3 ? parts[1] : "", JsonVersionName);
  for (const RestRoute* route :
       version == versions_.end() ? std::vector<const RestRoute*>() : RoutesOf(apis_)) {
    std::string name;
    if (route->method != request.method || route->api != parts[0] ||
        !MatchesPath(*route, parts[2], name))
      continue;
    JsonDocument answer(*version, cluster_);
    RestCall call{client,       std::move(name), request.query,
                  request.body, answer,          route->AnswerIn(*version)};
    absl::Status status = CheckParameters(*route, request);
    if (status.ok()) status = route->handle(call);
    if (!status.ok()) answer.AddError(ErrorOf(request, status));
    for (const AnswerKey& key : call.unset_keys) key.add_empty(answer, key.name);
    return {HttpStatusOf(status), std::move(answer).Finish()};
  }
  return Refuse(request, absl::NotFoundError("there is no such route; /openapi/v3 lists them"));
}

Json RestApi::OpenApi() const {
  Json components = Json::object();
  Json paths = Json::object();
  for (const uint32_t version : versions_) {
    for (const RestRoute* route : RoutesOf(apis_))
      paths[absl::StrCat("/", route->api, "/", JsonVersionName(version), "/", route->path)]
           [absl::AsciiStrToLower(route->method)] = DescribeOperation(*route, version, components);
  }
  const auto header = [](const char* name) {
    return Json{{"type", "apiKey"}, {"in", "header"}, {"name", name}};
  };
  return {
      {"openapi", "3.0.3"},
      {"info", {{"title", "Slurm's REST API, as Weft serves it"}, {"version", WEFT_VERSION}}},
      {"paths", std::move(paths)},
      {"security", Json::array({{{"token", Json::array()}}, {{"bearerAuth", Json::array()}}})},
      {"components",
       {{"schemas", std::move(components)},
        {"securitySchemes",
         {{"token", header("X-SLURM-USER-TOKEN")},
          {"user", header("X-SLURM-USER-NAME")},
          {"bearerAuth", {{"type", "http"}, {"scheme", "bearer"}, {"bearerFormat", "JWT"}}}}}}}};
}

}  // namespace weft
