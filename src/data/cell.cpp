#include "data/cell.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <memory>

namespace perfsweep::data {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

const utf8proc_uint8_t* as_utf8(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

}  // namespace

std::optional<CellNumber> to_number(std::string_view text) {
  constexpr std::string_view typeset_minus = "\u2212";
  const bool negative = text.starts_with('-') || text.starts_with(typeset_minus);
  if (negative || text.starts_with('+')) {
    text.remove_prefix(text.starts_with(typeset_minus) ? typeset_minus.size() : 1);
  }
  const std::size_t digits = std::ranges::find_if_not(text, is_digit) - text.begin();
  const char next = digits < text.size() ? text[digits] : '\0';
  CellNumber number{0, next == '.' || next == ',' ? next : '\0', false};
  if (digits == 0 && number.mark == 0) return {};
  number.could_be_thousands = number.mark != 0 && digits >= 1 && digits <= 3 && text[0] != '0' &&
                              text.size() == digits + 4 &&
                              std::ranges::all_of(text.substr(digits + 1), is_digit);
  std::string with_point;
  if (number.mark == ',') {
    with_point = text;
    with_point[digits] = '.';
    text = with_point;
  }
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number.value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return {};
  if (error == std::errc::result_out_of_range) {
    number.value = std::strtod(std::string(text).c_str(), nullptr);
  }
  // 0 − 0 is +0: spreadsheets drop the sign of a zero, so it must not count.
  if (negative) number.value = 0 - number.value;
  return number;
}

bool is_missing(std::string_view text) {
  constexpr std::array<std::string_view, 9> marks{"",     "na",   "n/a",  "nan", "-nan",
                                                  "null", "#n/a", "<na>", "?"};
  return text.size() <= 4 && std::ranges::count(marks, folded(text)) > 0;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::array<std::string_view, 8> spaces{" ",      "\t",     "\r",     "\n",
                                                   "\u00A0", "\u202F", "\u200B", "\uFEFF"};
  if (!text.empty() && text.front() > ' ' && text.front() <= '~' && is_digit(text.back())) {
    return text;
  }
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : spaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string folded(std::string_view text) {
  utf8proc_uint8_t* result = nullptr;
  const auto lower = [](utf8proc_int32_t letter, void*) { return utf8proc_tolower(letter); };
  const auto size = utf8proc_map_custom(as_utf8(text), static_cast<utf8proc_ssize_t>(text.size()),
                                        &result, UTF8PROC_COMPOSE, lower, nullptr);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(result, std::free);
  return size < 0 ? std::string(text) : std::string(result, result + size);
}

std::size_t text_length(std::string_view bytes) {
  std::size_t length = 0;
  while (length < bytes.size() && bytes[length] != '\0') {
    utf8proc_int32_t letter = 0;
    const auto rest = static_cast<utf8proc_ssize_t>(bytes.size() - length);
    const auto size = as_utf8(bytes)[length] < 0x80
                          ? 1
                          : utf8proc_iterate(as_utf8(bytes) + length, rest, &letter);
    if (size < 0) break;
    length += size;
  }
  return length;
}

std::string in_quotes(std::string_view text) {
  std::string shown(text.substr(0, text_length(text.substr(0, 60))));
  std::ranges::replace_if(
      shown, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, ' ');
  return '"' + shown + (shown.size() < text.size() ? "…\"" : "\"");
}

}  // namespace perfsweep::data
