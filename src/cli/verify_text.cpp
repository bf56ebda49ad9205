#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "cli/axis_table.hpp"
#include "cli/findings_tables.hpp"
#include "cli/findings_text.hpp"

namespace perfsweep::cli {
namespace {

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

}  // namespace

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

}  // namespace perfsweep::cli
