#pragma once

#include <string>

#include "core/rounds.hpp"

namespace perfsweep::store {

/// The text of the attribute that docs/result-file.md describes.
std::string to_json(const Rounds& rounds);
Rounds rounds_from_json(const std::string& text);

}  // namespace perfsweep::store
