#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "perfsweep/settings.hpp"

namespace perfsweep {
inline namespace core {

/// The words that a key takes, in the order of the enum that they stand for.
template <class Enum, std::size_t Count>
struct Choices {
  const char* key_name;
  std::array<std::string_view, Count> words;

  /// The key. Its default is the first word.
  Key key(std::string help) const {  // NOLINT(performance-unnecessary-value-param): it is moved
    return Key::word(key_name, {words.begin(), words.end()}, std::move(help));
  }
  Enum in(const Settings& settings) const {
    const std::string& word = settings.word(key_name);
    const auto found = std::ranges::find(words, word);
    if (found == words.end()) throw std::invalid_argument("unknown " + (key_name + (" " + word)));
    return static_cast<Enum>(found - words.begin());
  }
};

}  // namespace core
}  // namespace perfsweep
