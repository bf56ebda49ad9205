#pragma once

#include <span>
#include <string>

#include "rates/cell.hpp"
#include "rates/rate.hpp"

namespace perfsweep::rates {

inline constexpr const char* step_noise_caveat =
    "With a constant step a floor includes the step's own noise, so it need not be a bias.";

/// "T", or "t" along a run.
const char* time_name(const FitRequest& request);
/// "from T = 100 to 100000".
std::string window_text(std::span<const double> window, const FitRequest& request);
/// A geometric factor, with enough digits to show how far it is from 1.
std::string factor_text(const Estimate& factor);

/// The finding in plain words. `cell` is any cell of the curve.
std::string rate_sentence(const Rate& rate, const FitRequest& request, const Cell& cell);
/// What to run next; empty if the rate is settled.
std::string rate_advice(const Rate& rate, const FitRequest& request, const Cell& cell);

}  // namespace perfsweep::rates
