#include "cli/weft/web/web.h"

#include "absl/strings/match.h"
#include "base/text.h"
#include "cli/format/explanation_json.h"
#include "cli/options/options.h"
#include "cli/weft/web/charts.h"
#include "cli/weft/web/http_server.h"
#include "cli/weft/web/pages.h"

namespace weft {
namespace {

using WebRequest = httplib::Request;
using Page = absl::StatusOr<std::string>;

constexpr const char* kJson = "application/json";
constexpr const char* kPlain = "text/plain; charset=utf-8";

void Route(HttpServer& server, const std::string& path, const char* type,
           std::function<Page(const WebRequest&)> make) {
  server.Get(
      path, [type, make = std::move(make)](const WebRequest& request, httplib::Response& response) {
        const Page page = make(request);
        response.status = page.ok()                                ? 200
                          : absl::IsNotFound(page.status())        ? 404
                          : absl::IsInvalidArgument(page.status()) ? 400
                                                                   : 503;
        response.set_content(page.ok() ? *page : Printable(page.status().message()) + "\n",
                             page.ok() ? type : kPlain);
      });
}

void AddRoutes(HttpServer& server, DashboardCache& cache) {
  Route(server, "/", "text/html; charset=utf-8",
        [](const WebRequest&) { return std::string(Asset("dashboard.html")); });
  Route(server, "/weft.css", "text/css",
        [](const WebRequest&) { return std::string(Asset("weft.css")); });
  Route(server, "/weft.js", "text/javascript",
        [](const WebRequest&) { return absl::StrCat(Asset("charts.js"), Asset("dashboard.js")); });
  Route(server, "/api/cluster", kJson, [&cache](const WebRequest& request) -> Page {
    WEFT_ASSIGN_OR_RETURN(const auto data, cache.Fresh());
    return ClusterPage(*data, request.get_param_value("partition"));
  });
  Route(server, "/api/queue", kJson, [&cache](const WebRequest& request) -> Page {
    WEFT_ASSIGN_OR_RETURN(const uint32_t offset,
                          WithContext("offset", ParseCount(request.has_param("offset")
                                                               ? request.get_param_value("offset")
                                                               : "0")));
    WEFT_ASSIGN_OR_RETURN(const auto data, cache.Latest());
    return QueuePage(*data, request.get_param_value("partition"), request.get_param_value("search"),
                     offset);
  });
  Route(server, "/api/why", kJson, [&cache](const WebRequest& request) -> Page {
    WEFT_ASSIGN_OR_RETURN(const JobRef job,
                          WithContext("job", ParseJobRef(request.get_param_value("job"))));
    WEFT_ASSIGN_OR_RETURN(const std::vector<Explanation> explanations, cache.Explain(job));
    return DumpForPage(ToJson(explanations));
  });
  Route(server, "/metrics", "text/plain; version=0.0.4", [&cache](const WebRequest&) -> Page {
    WEFT_ASSIGN_OR_RETURN(const auto data, cache.Fresh());
    return MetricsPage(*data);
  });
  Route(server, "/health", kPlain, [&cache](const WebRequest&) -> Page {
    WEFT_RETURN_IF_ERROR(cache.Ping());
    return "ok\n";
  });
}

absl::Status Serve(const std::string& address, int port) {
  DashboardCache cache;
  HttpServer server;
  server.set_default_headers(
      {{"Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'self'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
  AddRoutes(server, cache);
  WEFT_ASSIGN_OR_RETURN(const int bound, server.Bind(address, port));
  PrintLine("http://", absl::StrContains(address, ':') ? "[" + address + "]" : address, ":", bound,
            "/");
  Flush();
  server.Serve();
}

}  // namespace

int Web(const Words& words) {
  constexpr uint32_t kLastPort = 65'535;
  std::string address = "127.0.0.1";
  uint32_t port = 6820;
  Options options = {
      {"listen", 0, "ADDRESS",
       "Where to listen (default: 127.0.0.1); 0.0.0.0 is open to all who can reach this host",
       SetText(address)},
      {"port", 'p', "N", "The port to listen on (default: 6820); 0 picks a free one",
       [&port](Text v) { return Assign(ParseCount(v, 0, kLastPort), port); }}};
  AddHelp(options,
          {"[OPTION]...",
           "Serves the dashboard, /metrics and /health. It changes nothing, and shows only what "
           "any user may see."},
          'h');
  if (const absl::Status status = ApplyOnlyOptions(options, words, "WEFT_WEB_"); !status.ok())
    return FailUsage(status);
  return ExitStatus(Serve(address, static_cast<int>(port)));
}

}  // namespace weft
