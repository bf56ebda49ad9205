#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/axis_table.hpp"
#include "cli/commands.hpp"
#include "cli/file_sweep.hpp"
#include "cli/findings_json.hpp"
#include "perfsweep/error.hpp"

namespace perfsweep {
namespace {

// The checks that do not hold: the violated first, then by ratio.
void print_open_checks(const Sweep& sweep, const Claim& claim) {
  constexpr std::size_t most_rows = 10;
  std::vector<const Check*> open;
  for (const Check& check : claim.checks) {
    if (check.verdict == Verdict::violated || check.verdict == Verdict::inconclusive)
      open.push_back(&check);
  }
  std::ranges::stable_sort(open, std::greater(), [](const Check* check) {
    return std::pair(check->verdict == Verdict::violated, std::fmax(check->ratio(), -infinity));
  });
  AxisTable table({"metric", "mean", "bound", "ratio", "verdict", ""});
  for (const Check* check : std::span(open).first(std::min(open.size(), most_rows))) {
    table.add(sweep.at(check->place, claim.without),
              {check->metric, to_text(check->mean), to_text(Estimate{check->bound}),
               to_text(Estimate{check->ratio()}), to_text(check->verdict), check->reason});
  }
  table.print(fmt::format("{}: {}", claim.name, claim.statement));
  if (open.size() > most_rows)
    fmt::print("  and {} more, which --json lists\n", open.size() - most_rows);
}

void print_claims(const Sweep& sweep, const std::vector<Claim>& claims) {
  fmt::print("Runs: {}.\n", to_text(sweep.counts()));
  AxisTable table({"claim", "verdict", "worst ratio", "largest term", "constants"});
  for (const Claim& claim : claims) {
    if (claim.verdict == Verdict::not_applicable) {
      table.add({}, {claim.name, to_text(claim.verdict)});
      continue;
    }
    const Check* worst = claim.worst();
    table.add({},
              {claim.name, to_text(claim.verdict), worst ? to_text(Estimate{worst->ratio()}) : "-",
               worst && worst->terms.size() > 1 ? worst->dominant_term() : "", claim.constants});
  }
  table.print("Verdicts; a ratio is mean/bound");
  fmt::print("\n");
  for (const Claim& claim : claims) fmt::print("{}\n", claim.sentence());
  for (const Claim& claim : claims) print_open_checks(sweep, claim);
}

}  // namespace

int verify_command(const VerifyOptions& options) {
  if (!options.bound && options.metric != VerifyOptions().metric) {
    throw BadInput("--metric names what --bound limits, so it needs --bound");
  }
  const FileSweep sweep(options.file);
  const std::vector<Claim> claims =
      check_claims(sweep, options.claims, options.bound, options.metric);
  if (options.json) {
    fmt::print("{}\n", verify_json(sweep, claims));
  } else {
    print_claims(sweep, claims);
  }
  const bool violated = std::ranges::count(claims, Verdict::violated, &Claim::verdict) > 0;
  return violated ? exit_status::failure : exit_status::success;
}

}  // namespace perfsweep
