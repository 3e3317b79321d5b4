#include "cli/slurm/slurmrestd/slurmrestd.h"

#include <unistd.h>

#include <condition_variable>
#include <list>
#include <mutex>
#include <numeric>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "cli/http/server.h"
#include "cli/json/document.h"
#include "cli/options/values.h"
#include "cli/slurm/slurmrestd/api.h"
#include "os/config_files.h"
#include "os/host_paths.h"
#include "os/privileges.h"
#include "os/process.h"
#include "os/thread.h"
#include "os/users.h"

namespace weft {
namespace {

constexpr const char* kTokenHeader = "X-SLURM-USER-TOKEN";
constexpr const char* kUserHeader = "X-SLURM-USER-NAME";

struct RestSettings {
  bool trusts_socket = true;  // rest_auth/local
  bool takes_tokens = true;   // rest_auth/jwt
  Words apis = {"slurm", "slurmdb"};
  std::vector<uint32_t> versions;
  std::string certificate;
  std::string key;
  bool prints_openapi = false;
  uint32_t most_clients = 32;
  uint32_t most_connections = 256;
  std::optional<Uid> user;
  std::optional<Gid> group;
};

// A request waits here for one of a few connections to the controller. That bounds how many large
// answers are in the making at once.
class RestClients {
 public:
  explicit RestClients(size_t most) : most_(most) {}

  RestResponse Use(absl::FunctionRef<RestResponse(Client&)> use) {
    std::list<Client> own;
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [this] { return !idle_.empty() || made_ < most_; });
    if (idle_.empty()) {
      idle_.emplace_back().SetPatience(Duration(10));
      ++made_;
    }
    own.splice(own.end(), idle_, idle_.begin());
    lock.unlock();
    const absl::Cleanup give_back = [&] {
      lock.lock();
      idle_.splice(idle_.begin(), own);
      freed_.notify_one();
    };
    return use(own.front());
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::list<Client> idle_;
  size_t made_ = 0;
  size_t most_;
};

// The server's own rights are lent only to the same user, on a Unix socket. Every other caller has
// those of their token, which only the controller can check.
RestResponse AnswerHttp(const RestSettings& settings, const RestApi& api, RestClients& clients,
                        const httplib::Request& http) {
  // Some tools double a slash where they join their address to a route.
  const std::string path =
      "/" + absl::StrJoin(absl::StrSplit(http.path, '/', absl::SkipEmpty()), "/");
  RestRequest request{http.method, path, {}, http.body};
  for (const auto& [name, value] : http.params) {
    std::string& joined = request.query[name];
    absl::StrAppend(&joined, joined.empty() ? "" : ",", value);
  }
  std::string token = http.get_header_value(kTokenHeader);
  if (const std::string given = http.get_header_value("Authorization");
      token.empty() && absl::StartsWithIgnoreCase(given, "Bearer "))
    token = given.substr(given.find(' ') + 1);
  if (!settings.takes_tokens) token.clear();
  const bool is_own_user =
      settings.trusts_socket &&
      http.get_header_value(HttpServer::kPeerHeader) == absl::StrCat(geteuid());
  if (token.empty() && !is_own_user)
    return api.Refuse(
        request,
        absl::UnauthenticatedError(absl::StrCat(
            "Protocol authentication error: ",
            settings.takes_tokens ? "send a token from `scontrol token` in X-SLURM-USER-TOKEN"
                                  : "only the server's own user is served, on a Unix socket")));
  return clients.Use([&](Client& client) {
    client.ShowToken(token, http.get_header_value(kUserHeader));
    return api.Answer(request, client);
  });
}

// "unix:PATH", "HOST:PORT", or ":PORT" or "PORT" on the loopback interface.
absl::Status Listen(HttpServer& server, Text address) {
  if (absl::ConsumePrefix(&address, "unix:")) return server.BindUnixSocket(std::string(address));
  const size_t colon = address.rfind(':');
  const Text host = colon == Text::npos
                        ? ""
                        : absl::StripSuffix(absl::StripPrefix(address.substr(0, colon), "["), "]");
  WEFT_ASSIGN_OR_RETURN(
      const uint32_t port,
      WithContext("the port", ParseCount(address.substr(colon + 1), 1, UINT16_MAX)));
  return server.Bind(host.empty() ? "127.0.0.1" : std::string(host), static_cast<int>(port))
      .status();
}

// Root may have been needed for the key of TLS, and for the addresses.
absl::Status DropRoot(const RestSettings& settings) {
  if (!settings.user) return Invalid("-g needs -u");
  const std::optional<Gid> group = settings.group ? settings.group : FindUser(*settings.user).gid;
  if (!group) return Invalid("-u: ", settings.user->value(), " is not a user here, so it needs -g");
  if (geteuid() == settings.user->value() && getegid() == group->value()) return absl::OkStatus();
  return AssumeUser(*settings.user, *group, {});
}

absl::Status ServeRest(const RestSettings& settings, const Words& addresses) {
  constexpr size_t kLongestBody = size_t{8} << 20U;  // Room for the largest script and environment.
  const RestApi api(ReadSettingsFile(ConfigPath()).value_or(Settings()).cluster_name,
                    settings.versions, settings.apis);
  if (settings.prints_openapi) {
    PrintLine(Dump(api.OpenApi(), 2));
    return absl::OkStatus();
  }
  TlsContext tls;
  if (!settings.certificate.empty() || !settings.key.empty())
    WEFT_RETURN_IF_ERROR(Assign(LoadTlsContext(settings.certificate, settings.key), tls));
  if (addresses.empty()) return Invalid("there is no address to listen on");
  RestClients clients(settings.most_clients);
  const auto handle = [&](const httplib::Request& request, httplib::Response& response) {
    RestResponse answer = AnswerHttp(settings, api, clients, request);
    response.status = answer.status;
    response.set_header("Content-Type", "application/json");
    response.body = std::move(answer.json);
  };
  std::list<HttpServer> servers;
  for (const std::string& address : addresses) {
    HttpServer& server =
        servers.emplace_back(HttpServer::Settings{{kTokenHeader, kUserHeader, "Authorization"},
                                                  kLongestBody,
                                                  address.starts_with("unix:") ? nullptr : tls,
                                                  settings.most_connections});
    server.Get(".*", handle);
    server.Post(".*", handle);
    server.Delete(".*", handle);
    WEFT_RETURN_IF_ERROR(WithContext(Printable(address), Listen(server, address)));
  }
  if (settings.user || settings.group) WEFT_RETURN_IF_ERROR(DropRoot(settings));
  Say("listening on " + absl::StrJoin(addresses, " "));
  for (auto other = std::next(servers.begin()); other != servers.end(); ++other)
    RunDetached([other] { other->Serve(); });
  servers.front().Serve();
}

// Each item may begin with its plugin's kind, as in "rest_auth/jwt".
absl::StatusOr<Words> ReadPluginNames(Text value, const Words& known) {
  Words names;
  for (const std::string& item : SplitList(value)) {
    names.push_back(item.substr(item.find('/') + 1));
    if (std::ranges::count(known, names.back()) == 0)
      return Invalid(Quoted(item), " is not among ", absl::StrJoin(known, ", "));
  }
  return names.empty() ? Invalid("it is empty") : absl::StatusOr<Words>(names);
}

absl::Status SetAuthentication(Text value, RestSettings& settings) {
  WEFT_ASSIGN_OR_RETURN(const Words names, ReadPluginNames(value, {"local", "jwt"}));
  settings.trusts_socket = std::ranges::count(names, "local") > 0;
  settings.takes_tokens = std::ranges::count(names, "jwt") > 0;
  return absl::OkStatus();
}

absl::Status SetApis(Text value, RestSettings& settings) {
  WEFT_ASSIGN_OR_RETURN(settings.apis, ReadPluginNames(value, {"slurmctld", "slurmdbd"}));
  for (std::string& api : settings.apis) api = api == "slurmdbd" ? "slurmdb" : "slurm";
  return absl::OkStatus();
}

absl::Status SetVersions(Text value, RestSettings& settings) {
  settings.versions.clear();
  for (const std::string& item : SplitList(value)) {
    WEFT_ASSIGN_OR_RETURN(settings.versions.emplace_back(), ParseJsonVersion(item));
  }
  return settings.versions.empty() ? Invalid("it is empty") : absl::OkStatus();
}

}  // namespace

int Slurmrestd(const Words& words) {
  RestSettings settings{.versions =
                            std::vector<uint32_t>(kLastJsonVersion - kFirstJsonVersion + 1)};
  std::iota(settings.versions.begin(), settings.versions.end(), kFirstJsonVersion);
  Options options = {
      {"auth", 'a', "KINDS", "rest_auth/local, rest_auth/jwt, or by default both",
       [&](Text v) { return SetAuthentication(v, settings); }, "AUTH_TYPES"},
      {"data-parsers", 'd', "VERSIONS", "Serve only these versions, as in v0.0.42",
       [&](Text v) { return SetVersions(v, settings); }, "DATA_PARSER_PLUGINS"},
      {"plugins", 's', "APIS", "slurmctld, slurmdbd, or by default both",
       [&](Text v) { return SetApis(v, settings); }, "OPENAPI_PLUGINS"},
      {"tls-certificate", 0, "FILE", "Speak TLS on ports, with this certificate or chain",
       SetText(settings.certificate)},
      {"tls-key", 0, "FILE", "Its private key", SetText(settings.key)},
      {"generate-openapi-spec", 0, "", "Print the OpenAPI document, and serve nothing",
       SetFlag(settings.prints_openapi)},
      VerboseOption(),
      {"config", 'f', "FILE", "Read this slurm.conf, in place of that of SLURM_CONF",
       [](Text v) {
         return setenv("SLURM_CONF", std::string(v).c_str(), 1) == 0 ? absl::OkStatus()
                                                                     : SystemError("setenv");
       }},
      {"user", 'u', "USER", "Become this user, once the addresses are bound (root only)",
       [&](Text v) { return Assign(ParseUser(std::string(v)), settings.user); }},
      {"group", 'g', "GROUP", "With -u, take this group in place of the user's own",
       [&](Text v) { return Assign(ParseGroup(std::string(v)), settings.group); }},
      {"threads", 't', "N", "Work on at most so many requests at once; the default is 32",
       SetCount(settings.most_clients)},
      {"max-connections", 0, "N",
       "Hold at most so many connections on each address; the default is 256",
       SetCount(settings.most_connections), "MAX_CONNECTIONS"},
  };
  AddHelp(options,
          {"[OPTION]... [unix:PATH|[HOST:]PORT]...",
           "Serves Slurm's REST API, by default on port 6820 of the loopback interface. A caller "
           "needs a\n"
           "token from `scontrol token`, unless it is the server's own user on a Unix socket."},
          'h');
  if (const absl::Status status = ApplyVariables(options, "SLURMRESTD_"); !status.ok())
    return FailUsage(status);
  auto addresses = ApplyOptions(options, words, Operands::kAnywhere);
  if (!addresses.ok()) return FailUsage(addresses.status());
  if (addresses->empty()) *addresses = SplitList(GetVariable("SLURMRESTD_LISTEN").value_or("6820"));
  return ExitStatus(ServeRest(settings, *addresses));
}

}  // namespace weft
