#include "perfsweep/settings.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>

namespace perfsweep {
namespace {

template <class T>
const T& typed(const Settings& settings, std::string_view name) {
  const T* value = std::get_if<T>(&settings.value(name));
  if (value == nullptr) {
    throw std::logic_error("the key " + std::string(name) + " is read as a type it does not have");
  }
  return *value;
}

struct AsText {
  std::string operator()(bool flag) const { return flag ? "true" : "false"; }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(double number) const {
    std::array<char, 32> digits{};
    const bool whole = std::abs(number) < 1e16 && number == std::floor(number);
    char* first = digits.data();
    char* last = first + digits.size();
    return {first, whole ? std::to_chars(first, last, number, std::chars_format::fixed).ptr
                         : std::to_chars(first, last, number).ptr};
  }
  template <class T>
  std::string operator()(const std::vector<T>& list) const {
    std::string text = "[";
    for (const T& item : list) text.append(text.size() > 1 ? ", " : "").append((*this)(item));
    return text + "]";
  }
};

}  // namespace

Key Key::flag(std::string name, bool fallback, std::string help) {
  return {std::move(name), Type::flag, fallback, std::move(help)};
}

Key Key::number(std::string name, double fallback, std::string help) {
  return {std::move(name), Type::number, fallback, std::move(help)};
}

Key Key::whole(std::string name, double fallback, std::string help) {
  return {std::move(name), Type::whole, fallback, std::move(help)};
}

Key Key::word(std::string name, std::vector<std::string> choices, std::string help) {
  Key key{std::move(name), Type::word, choices.at(0), std::move(help)};
  key.words = std::move(choices);
  return key;
}

Key Key::at_least(double limit) const {
  Key key = *this;
  key.minimum = limit;
  return key;
}

Key Key::above(double limit) const {
  Key key = at_least(limit);
  key.excludes_minimum = true;
  return key;
}

Key Key::at_most(double limit) const {
  Key key = *this;
  key.maximum = limit;
  return key;
}

Key Key::below(double limit) const {
  Key key = at_most(limit);
  key.excludes_maximum = true;
  return key;
}

Key Key::or_infinite(std::string word) const {
  Key key = *this;
  key.words = {std::move(word)};
  return key;
}

const Value& Settings::value(std::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) throw std::logic_error("no key is named " + std::string(name));
  return found->second;
}

bool Settings::flag(std::string_view name) const { return typed<bool>(*this, name); }
double Settings::number(std::string_view name) const { return typed<double>(*this, name); }
std::int64_t Settings::whole(std::string_view name) const { return std::llround(number(name)); }

const std::string& Settings::word(std::string_view name) const {
  return typed<std::string>(*this, name);
}

const std::vector<double>& Settings::numbers(std::string_view name) const {
  return typed<std::vector<double>>(*this, name);
}

Settings Settings::with(const std::string& name, Value value) const {
  Map values = values_;
  values.insert_or_assign(name, std::move(value));
  return Settings(std::move(values));
}

std::string to_text(const Value& value) { return std::visit(AsText{}, value); }

}  // namespace perfsweep
