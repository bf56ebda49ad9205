#include "cli/findings_json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace perfsweep::cli {
namespace {

// It writes a number that is not finite as null.
using Document = nlohmann::ordered_json;

Document whole_if_possible(double number) {
  const bool whole = number == std::floor(number) && std::abs(number) < 0x1p62;
  return whole ? Document(static_cast<std::int64_t>(number)) : Document(number);
}

Document text_or_null(const std::string& text) {
  return text.empty() ? Document() : Document(text);
}

Document json_of(const rates::Estimate& estimate) {
  if (!std::isfinite(estimate.value)) return nullptr;
  Document json;
  json["value"] = estimate.value;
  json["low"] = estimate.low;
  json["high"] = estimate.high;
  return json;
}

Document json_of(const rates::Counts& counts) {
  Document json;
  json["done"] = counts.done;
  json["pending"] = counts.pending;
  json["diverged"] = counts.diverged;
  json["failed"] = counts.failed;
  return json;
}

Document json_of(const rates::At& at) {
  Document json = Document::object();
  for (const auto& [name, value] : at) {
    if (const double* number = std::get_if<double>(&value)) {
      json[name] = whole_if_possible(*number);
    } else if (const bool* flag = std::get_if<bool>(&value)) {
      json[name] = *flag;
    } else {
      json[name] = to_text(value);
    }
  }
  return json;
}

template <class Item, class Convert>
Document list_of(const std::vector<Item>& items, Convert convert) {
  Document list = Document::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

Document rate_point_json(const rates::RatePoint& point) {
  Document json;
  json["T"] = whole_if_possible(point.T);
  json["mean"] = json_of(point.mean.estimate());
  json["used"] = point.used;
  json["counts"] = json_of(point.counts);
  return json;
}

Document rate_json(const rates::Sweep& sweep, const rates::Rate& rate) {
  Document json;
  json["at"] = json_of(sweep.at(rate.curve, {"T"}));
  json["regime"] = to_text(rate.regime());
  json["exponent"] = json_of(rate.exponent);
  json["scale"] = json_of(rate.scale);
  json["floor"] = json_of(rate.floor);
  json["floor_found"] = rate.floor_found();
  json["floor_upper_limit"] = rate.floor_found() ? not_a_number : rate.floor.high;
  json["window"] = nullptr;
  if (const std::vector<double> window = rate.window(); !window.empty()) {
    json["window"]["from"] = whole_if_possible(window.front());
    json["window"]["to"] = whole_if_possible(window.back());
    json["window"]["points"] = window.size();
  }
  json["counts"] = json_of(rate.counts());
  json["sentence"] = rate.sentence;
  json["advice"] = text_or_null(rate.advice);
  json["points"] = list_of(rate.points, rate_point_json);
  return json;
}

Document power_json(const rates::Scaling& scaling) {
  Document json;
  json["at"] = json_of(scaling.at);
  json["exponent"] = json_of(scaling.exponent.estimate());
  json["scale"] = json_of(scaling.scale);
  json["sentence"] = scaling.sentence;
  return json;
}

Document floor_json(const rates::Scaling& scaling) {
  Document json = power_json(scaling);
  json["epsilon"] = scaling.x;
  return json;
}

Document scaling_json(const rates::Scaling& scaling) {
  Document json = power_json(scaling);
  json["axis"] = scaling.axis;
  json["adequate"] = scaling.adequate;
  for (std::size_t i = 0; i < scaling.x.size(); ++i) {
    json["points"][i]["value"] = whole_if_possible(scaling.x[i]);
    json["points"][i]["mean"] = json_of(scaling.y[i].estimate());
  }
  return json;
}

Document terms_json(const rates::Terms& terms) {
  Document json;
  json["at"] = json_of(terms.at);
  json["inv_sqrt_T"] = json_of(terms.inv_sqrt_T);
  json["epsilon"] = json_of(terms.epsilon);
  json["epsilon_squared"] = json_of(terms.epsilon_squared);
  json["adequate"] = terms.adequate;
  json["worst_residual"] = terms.worst_residual;
  json["sentence"] = terms.sentence;
  return json;
}

Document split_json(const rates::RiskSplit& point) {
  Document json;
  json["t"] = whole_if_possible(point.t);
  json["steps"] = whole_if_possible(point.steps);
  json["population_risk"] = json_of(point.population_risk);
  json["excess_risk"] = json_of(point.excess_risk);
  json["generalisation_gap"] = json_of(point.generalisation_gap);
  json["optimisation_error"] = json_of(point.optimisation_error);
  json["twin_distance"] = json_of(point.twin_distance);
  json["twin_distance_bound"] = point.twin_distance_bound;
  json["gap_bound"] = point.gap_bound;
  json["optimisation_bound"] = point.optimisation_bound;
  return json;
}

Document stability_json(const rates::Sweep& sweep, const rates::Stability& found) {
  Document json;
  json["at"] = json_of(sweep.at(found.cell));
  json["rows"] = whole_if_possible(found.rows);
  json["counts"] = json_of(found.counts);
  json["stopping"]["from_data"] = json_of(found.stop_from_data);
  json["stopping"]["reached"] = found.reached;
  json["stopping"]["from_bounds"] = found.stop_from_bounds;
  json["stopping"]["reason"] = text_or_null(found.obstacle);
  json["sentence"] = found.sentence;
  json["points"] = list_of(found.points, split_json);
  return json;
}

Document check_json(const rates::At& at, const rates::Check& check) {
  Document json;
  json["at"] = json_of(at);
  json["metric"] = check.metric;
  json["verdict"] = to_text(check.verdict);
  json["mean"] = json_of(check.mean);
  json["bound"] = check.bound;
  json["ratio"] = check.ratio();
  json["terms"] = Document::object();
  for (const rates::Term& term : check.terms) json["terms"][term.name] = term.value;
  json["dominant_term"] = text_or_null(check.dominant_term());
  json["counts"] = json_of(check.counts);
  json["reason"] = text_or_null(check.reason);
  return json;
}

Document claim_json(const rates::Sweep& sweep, const rates::Claim& claim) {
  const rates::Check* worst = claim.worst();
  Document json;
  json["name"] = claim.name;
  json["verdict"] = to_text(claim.verdict);
  json["worst_ratio"] = worst ? worst->ratio() : not_a_number;
  json["worst_at"] = worst ? json_of(sweep.at(worst->place, claim.without)) : Document();
  json["dominant_term"] = text_or_null(worst ? worst->dominant_term() : "");
  json["constants"] = text_or_null(claim.constants);
  json["statement"] = claim.statement;
  json["reason"] = claim.reason;
  json["sentence"] = claim.sentence();
  for (const rates::Verdict verdict :
       {rates::Verdict::holds, rates::Verdict::violated, rates::Verdict::inconclusive,
        rates::Verdict::not_applicable, rates::Verdict::pending}) {
    json["cell_counts"][to_text(verdict)] = claim.count(verdict);
  }
  json["excluded"] = list_of(claim.reasons(rates::Verdict::not_applicable), [](const auto& entry) {
    return Document{{"reason", entry.first}, {"cells", entry.second}};
  });
  json["cells"] = claim.verdict == rates::Verdict::not_applicable
                      ? Document::array()
                      : list_of(claim.checks, [&](const rates::Check& check) {
                          return check_json(sweep.at(check.place, claim.without), check);
                        });
  return json;
}

}  // namespace

std::string fit_json(const rates::Sweep& sweep, const rates::Findings& findings) {
  Document json;
  json["metric"] = findings.metric;
  json["counts"] = json_of(sweep.counts());
  json["summary"] = findings.summary;
  json["rates"] =
      list_of(findings.rates, [&](const rates::Rate& rate) { return rate_json(sweep, rate); });
  json["floors"] = list_of(findings.floors, floor_json);
  json["terms"] = list_of(findings.terms, terms_json);
  json["scalings"] = list_of(findings.scalings, scaling_json);
  json["stability"] = list_of(findings.stability, [&](const rates::Stability& found) {
    return stability_json(sweep, found);
  });
  return json.dump();
}

std::string verify_json(const rates::Sweep& sweep, const std::vector<rates::Claim>& claims) {
  Document json;
  json["counts"] = json_of(sweep.counts());
  json["claims"] =
      list_of(claims, [&](const rates::Claim& claim) { return claim_json(sweep, claim); });
  return json.dump();
}

}  // namespace perfsweep::cli
