#pragma once

#include "program/builder.hpp"

namespace perfsweep::program {

/// The gradient of a term of size 1 with respect to an earlier term, by reverse-mode
/// differentiation. At a kink it is the mean of the two sides, and where the slope is infinite, as
/// of √x at 0, it is 0. A branch that `where`, a maximum or an index does not take adds nothing,
/// whatever its values are.
Term gradient(Term value, Term with_respect_to);

}  // namespace perfsweep::program
