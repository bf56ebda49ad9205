#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "store/reader.hpp"

namespace perfsweep::unpack {

/// What a result file gives towards running its sweep again.
struct Contents {
  /// The bytes of spec.toml and of the files that it names, by names without a directory.
  std::map<std::string, std::string> files;
  /// A phrase for each thing that the same runs need and the file does not have.
  std::vector<std::string> lacking;
};

/// Loads no plug-in and runs no code. Throws BadInput for imported runs, which have no spec.
Contents contents_of(const store::ResultReader& file);

/// Makes the directory if need be. Throws BadInput, before it writes any, if a file's name is
/// taken.
void write_files(const Contents& contents, const std::filesystem::path& directory);

}  // namespace perfsweep::unpack
