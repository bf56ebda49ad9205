// Any bytes give a data set of finite numbers, or BadInput.
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "data/data_set.hpp"
#include "perfsweep/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace perfsweep;
  Settings::Map defaults;
  for (const Key& key : data::file_data_keys()) defaults[key.name] = key.fallback;
  try {
    const data::Table table =
        data::parse_table({reinterpret_cast<const char*>(bytes), size}, "fuzz.csv");
    const Rows rows = data::make_data_set(Settings(defaults), &table).train;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (const double x : rows.x(i)) {
        if (!std::isfinite(x)) std::abort();
      }
    }
  } catch (const BadInput&) {
  }
  return 0;
}
