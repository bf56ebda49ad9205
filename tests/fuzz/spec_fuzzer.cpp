// Any bytes give a checked spec, or BadInput.
#include <cstdint>

#include "spec/spec.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(bytes), size);
  // A path, plain or escaped, could name any file of the machine as the data or the plug-in.
  if (text.find_first_of("/\\") != std::string_view::npos) return 0;
  try {
    perfsweep::spec::parse_spec(text, "fuzz.toml", {});
  } catch (const perfsweep::BadInput&) {
  }
  return 0;
}
