#pragma once

#include "program/program.hpp"

namespace perfsweep::program {

/// Where an array is divided by one number, multiplies it by that number's inverse, which is
/// several times as fast. That may change the last bit, so it leaves any quotient that is later
/// compared or rounded to a whole number.
Program with_reciprocals(const Program& program);

}  // namespace perfsweep::program
