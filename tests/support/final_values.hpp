#pragma once

#include <string>
#include <vector>

#include "store/reader.hpp"

namespace perfsweep::testing {

/// One number for each run: a scalar, or a trace's last checkpoint. Empty for an unknown name.
inline std::vector<double> final_values(const store::ResultReader& reader,
                                        const std::string& name) {
  const Variable* variable = reader.layout().find(name);
  std::vector<double> last;
  for (std::size_t run = 0; variable != nullptr && run < reader.status().size(); ++run) {
    last.push_back(reader.values(*variable, run, 1).back());
  }
  return last;
}

}  // namespace perfsweep::testing
