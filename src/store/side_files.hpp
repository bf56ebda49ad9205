#pragma once

#include <filesystem>

#include "store/lock.hpp"

/// A writer of FILE also makes and removes FILE.lock, FILE.partial, FILE.snapshots and
/// FILE.snapshots.partial. These functions keep it off any other file of such a name.
namespace perfsweep::store {

/// Throws BadInput if the side files' names would be too long for the file system.
void check_name_length(const std::filesystem::path& result_file);

/// Removes the draft that a killed writer has left. Throws BadInput if a side file's name is taken
/// by a file that perfsweep did not make for that purpose.
void claim_side_files(const std::filesystem::path& result_file, const WriterLock& lock);

[[noreturn]] void refuse_side_file(const std::filesystem::path& side_file,
                                   const std::filesystem::path& result_file);

}  // namespace perfsweep::store
