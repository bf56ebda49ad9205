#pragma once

#include <toml++/toml.h>

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "perfsweep/error.hpp"

namespace perfsweep::spec {

/// One `key = value` of a spec or of `--set`.
struct Entry {
  std::string table;
  std::string key;
  const toml::node* node;
  /// "file:line", or the `--set` argument: how a message about this entry starts.
  std::string origin;
  bool from_command_line = false;

  [[noreturn]] void refuse(const std::string& cause) const;
};

/// Runs `load`, and blames the entry for any bad input that it meets.
template <class Load>
auto blaming(const Entry& entry, const Load& load) {
  try {
    return load();
  } catch (const BadInput& error) {
    entry.refuse(error.what());
  }
}

/// A spec's entries, those of `--set` last. It knows the tables' names, but no key's.
class Document {
 public:
  /// Throws BadInput for bad TOML, an unknown table, or a key outside the tables.
  Document(std::string_view text, const std::string& name,
           const std::vector<std::string>& overrides);

  const std::vector<Entry>& entries() const { return entries_; }
  /// The last entry for a key, or null.
  const Entry* find(std::string_view table, std::string_view key) const;

 private:
  void add_override(const std::string& argument);

  std::deque<toml::table> parsed_;
  std::vector<Entry> entries_;
};

}  // namespace perfsweep::spec
