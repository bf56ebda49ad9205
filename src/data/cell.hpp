#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace perfsweep::data {

struct CellNumber {
  double value;
  /// The decimal mark as it was written: '.', ',' or 0 for none.
  char mark;
  /// True for the likes of 1,234 and 12.500, where the mark could separate thousands.
  bool could_be_thousands;
};

/// The number that is the whole of `text`, with either decimal mark. Too large a one is infinite.
std::optional<CellNumber> to_number(std::string_view text);

/// True for an empty cell and for what programs write in its place, such as NA or #N/A.
bool is_missing(std::string_view text);

/// `text` without the spaces around it, the no-break and zero-width ones included.
std::string_view trimmed(std::string_view text);

/// The form in which words and names are compared: lower case, with composed accents.
std::string folded(std::string_view text);

/// The length of the longest start of `bytes` that is UTF-8 text, which has no NUL.
std::size_t text_length(std::string_view bytes);

/// A user's text for a message: in quotes, shortened, and without control characters.
std::string in_quotes(std::string_view text);

}  // namespace perfsweep::data
