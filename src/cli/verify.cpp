#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "cli/axis_table.hpp"
#include "cli/commands.hpp"
#include "cli/file_sweep.hpp"
#include "cli/findings_json.hpp"
#include "cli/findings_tables.hpp"
#include "core/imported.hpp"
#include "perfsweep/error.hpp"
#include "rates/metric.hpp"

namespace perfsweep::cli {
namespace {

struct VerifyOptions {
  Selection selection;
  std::vector<std::string> claims;
  std::optional<std::string> bound;
  /// What `bound` limits.
  std::optional<std::string> metric;
  bool json = false;
  tables::Format format = tables::Format::text;
};

// The checks that do not hold: the violated first, then by ratio.
void print_open_checks(const rates::Sweep& sweep, const rates::Claim& claim) {
  constexpr std::size_t most_rows = 10;
  std::vector<const rates::Check*> open;
  for (const rates::Check& check : claim.checks) {
    if (check.verdict == rates::Verdict::violated || check.verdict == rates::Verdict::inconclusive)
      open.push_back(&check);
  }
  std::ranges::stable_sort(open, std::greater(), [](const rates::Check* check) {
    return std::pair(check->verdict == rates::Verdict::violated,
                     std::fmax(check->ratio(), -infinity));
  });
  AxisTable table({"metric", "mean", "bound", "ratio", "verdict", ""});
  for (const rates::Check* check : std::span(open).first(std::min(open.size(), most_rows))) {
    table.add(sweep.at(check->place, claim.without),
              {check->metric, to_text(check->mean), to_text(rates::Estimate{check->bound}),
               to_text(rates::Estimate{check->ratio()}), to_text(check->verdict), check->reason});
  }
  table.print(fmt::format("{}: {}", claim.name, claim.statement));
  if (open.size() > most_rows)
    fmt::print("  and {} more, which --json lists\n", open.size() - most_rows);
}

void print_claims(const rates::Sweep& sweep, const std::vector<rates::Claim>& claims) {
  fmt::print("Runs: {}.\n", to_text(sweep.counts()));
  AxisTable table({"claim", "metric", "verdict", "worst ratio", "largest term", "constants"});
  std::vector<std::string> sentences, not_applicable;
  for (const rates::Claim& claim : claims) {
    if (claim.verdict == rates::Verdict::not_applicable) {
      not_applicable.push_back(fmt::format("{} ({})", claim.name, claim.reason));
      continue;
    }
    const rates::Check* worst = claim.worst();
    table.add({},
              {claim.name, fmt::format("{}", fmt::join(claim.metrics, ", ")), verdict_text(claim),
               worst ? to_text(rates::Estimate{worst->ratio()}) : "-",
               worst && worst->terms.size() > 1 ? worst->dominant_term() : "", claim.constants});
    sentences.push_back(claim.sentence());
  }
  if (!not_applicable.empty()) {
    sentences.push_back(fmt::format("Not applicable: {}.", fmt::join(not_applicable, ", ")));
  }
  table.print("Verdicts; a ratio is mean/bound");
  fmt::print("\n{}\n", fmt::join(sentences, "\n"));
  for (const rates::Claim& claim : claims) print_open_checks(sweep, claim);
}

int verify_command(const VerifyOptions& options) {
  if (!options.bound && options.metric.value_or("sps_mean") != "sps_mean") {
    throw BadInput("--metric names what --bound limits, so it needs --bound");
  }
  const FileSweep sweep(options.selection);
  const std::string usual_metric =
      is_imported(sweep.experiment()) ? rates::default_metric(sweep, false) : "sps_mean";
  const std::vector<rates::Claim> claims = rates::check_claims(
      sweep, options.claims, options.bound, options.metric.value_or(usual_metric));
  if (options.json) {
    fmt::print("{}\n", verify_json(sweep, claims));
  } else if (options.format == tables::Format::text) {
    print_claims(sweep, claims);
  } else {
    fmt::print("{}", verify_table(claims).written_as(options.format));
  }
  const bool violated =
      std::ranges::count(claims, rates::Verdict::violated, &rates::Claim::verdict) > 0;
  return violated ? exit_status::failure : exit_status::success;
}

}  // namespace

Action define_verify(CLI::App& command) {
  const auto options = std::make_shared<VerifyOptions>();
  add_selection(command, options->selection);
  command.add_option("--claim", options->claims, "Only this claim; may be repeated")
      ->allow_extra_args(false);
  add_formula(command, "--bound", options->bound,
              "A bound of your own, in the axes, gamma and the constants");
  command.add_option("--metric", options->metric,
                     "What --bound limits (sps_mean, or the first imported one)");
  add_json(command, options->json);
  add_format(command, options->format);
  return [options] { return verify_command(*options); };
}

}  // namespace perfsweep::cli
