// A job script, and the notations that its options are written in.
#include "base/calendar.h"
#include "cli/options/batch_script.h"
#include "cli/slurm/sbatch/foreign_directives.h"
#include "model/dependency.h"
#include "model/resources.h"
#include "model/tres.h"
#include "tests/fuzz/fuzz.h"

namespace weft {

void Fuzz(Text input) {
  const absl::StatusOr<BatchScript> script = ReadBatchScript("script", input);
  if (!script.ok()) return;
  // A foreign line yields only long options, so no value can be taken for the script's name.
  const ForeignOptions foreign =
      TranslateDirectives(script->foreign_directives).value_or(ForeignOptions());
  for (const Directive& directive : foreign.directives) {
    for (const std::string& word : directive.words) Require(word.starts_with("--"));
  }
  for (const Directive& directive : script->directives) {
    for (const std::string& word : directive.words) {
      const Text value = Text(word).substr(word.find('=') + 1);
      if (const auto size = ParseSize(value); size.ok())
        Require(ParseSize(FormatSize(*size)).value_or(Mib(-1)) == *size);
      if (const auto limit = ParseTimeLimit(value); limit.ok())
        Require(ParseTimeLimit(FormatClock(*limit)).value_or(Duration(-1)) == *limit);
      if (const auto set = IndexSet::Parse(value); set.ok() && !set->empty())
        Require(IndexSet::Parse(set->ToString()).value_or(IndexSet()).size() == set->size());
      ParseTime(value, FromUnixSeconds(1'800'000'000), Outlook::kFuture, absl::UTCTimeZone())
          .IgnoreError();
      ParseDependencies(value).IgnoreError();
      ParseGres(value).IgnoreError();
      ParseLicenses(value).IgnoreError();
      ParseTresCounts(value).IgnoreError();
    }
  }
}

}  // namespace weft
