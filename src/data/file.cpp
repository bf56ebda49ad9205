#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <new>

#include "data/table.hpp"
#include "perfsweep/error.hpp"

namespace perfsweep::data {

std::string read_file(const std::filesystem::path& path, std::size_t byte_limit) {
  const auto unreadable = [&](int error) {
    return BadInput(fmt::format("cannot read {}: {}", path.string(), std::strerror(error)));
  };
  const auto check_size = [&](std::uintmax_t size) {
    if (size <= byte_limit) return;
    throw BadInput(
        fmt::format("{} is larger than the limit of {} bytes", path.string(), byte_limit));
  };
  std::ifstream file(path, std::ios::binary);
  if (!file) throw unreadable(errno);
  try {
    std::string bytes;
    // A pipe or a device has no size, so the limit is checked again as the bytes arrive.
    std::error_code no_size;
    if (const auto size = std::filesystem::file_size(path, no_size); !no_size) {
      check_size(size);
      bytes.reserve(size);
    }
    std::array<char, 1 << 16> block{};
    while (file.read(block.data(), block.size()) || file.gcount() > 0) {
      check_size(bytes.size() + file.gcount());
      bytes.append(block.data(), file.gcount());
    }
    if (file.bad()) throw unreadable(errno);
    return bytes;
  } catch (const std::bad_alloc&) {
    throw unreadable(ENOMEM);
  }
}

}  // namespace perfsweep::data
