#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace perfsweep::store {

/// An open file whose every call is checked. A failure throws std::system_error with the path.
class File {
 public:
  /// `flags` are those of open(2).
  File(std::filesystem::path path, int flags);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;
  /// Returns once all that was written is on the disk.
  void sync() const;
  std::uint64_t size() const;
  /// Cuts the file off after so many bytes.
  void truncate(std::uint64_t size) const;
  /// Up to `limit` bytes from the file's start.
  std::string head(std::size_t limit) const;
  /// False once the path that it was opened by leads nowhere, or to another file.
  bool is_still_named() const;
  /// Writes a copy under a name that no file has, such as sweep.TAG.h5 or sweep.TAG-2.h5 for
  /// sweep.h5, and returns that name.
  std::filesystem::path save_copy(const std::filesystem::path& like, const std::string& tag) const;
  int descriptor() const { return descriptor_; }

 private:
  [[noreturn]] void fail(const char* action) const;

  std::filesystem::path path_;
  int descriptor_;
};

/// A file that is built under another name and takes its place only when it is whole.
/// The caller has made sure that nothing of the user's has the draft's name: see side_files.hpp.
class Replacement {
 public:
  explicit Replacement(const std::filesystem::path& target);
  /// Removes the draft if it was never published.
  ~Replacement();

  const std::filesystem::path& draft() const { return draft_; }
  void publish() const;

 private:
  std::filesystem::path target_;
  std::filesystem::path draft_;
};

/// The path with more at the end of its name: sweep.h5 and ".lock" give sweep.h5.lock.
inline std::filesystem::path with_suffix(std::filesystem::path path, const char* suffix) {
  return path += suffix;
}

}  // namespace perfsweep::store
