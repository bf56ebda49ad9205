#include "store/lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <system_error>
#include <thread>

#include "perfsweep/error.hpp"
#include "store/side_files.hpp"

namespace perfsweep::store {
namespace {

constexpr std::string_view drafting_note =
    "perfsweep is building the .partial file beside this one\n";

std::unique_ptr<File> open_lock_file(const std::filesystem::path& path,
                                     const std::filesystem::path& result_file) {
  std::error_code ignored;
  const auto found = std::filesystem::symlink_status(path, ignored);
  if (exists(found) && !is_regular_file(found)) refuse_side_file(path, result_file);
  std::unique_ptr<File> file;
  try {
    file = std::make_unique<File>(path, O_RDWR | O_CREAT | O_NOFOLLOW);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::no_space_on_device) throw;
    const std::string cause = error.code().message();
    if (!exists(found))
      throw BadInput(fmt::format("cannot write {}: {}", result_file.string(), cause));
    throw BadInput(
        fmt::format("cannot open the lock file {}: {}. If no sweep is writing {}, remove it",
                    path.string(), cause, result_file.string()));
  }
  // The holder may empty the file at any moment, so it is read in one call that accepts any length.
  std::array<char, drafting_note.size() + 1> bytes{};
  const ssize_t count = pread(file->descriptor(), bytes.data(), bytes.size(), 0);
  if (count < 0 || !drafting_note.starts_with(std::string_view(bytes.data(), count))) {
    refuse_side_file(path, result_file);
  }
  return file;
}

}  // namespace

WriterLock::WriterLock(const std::filesystem::path& result_file)
    : path_(with_suffix(result_file, ".lock")) {
  using namespace std::chrono_literals;
  // The ranks of a launcher that was just killed live on for about a second.
  const auto give_up = std::chrono::steady_clock::now() + 2s;
  while (true) {
    file_ = open_lock_file(path_, result_file);
    held_ = flock(file_->descriptor(), LOCK_EX | LOCK_NB) == 0;
    // A writer removes the lock file as it leaves, so a lock may be won on a file that has no name.
    if (held_ && file_->is_still_named()) return;
    if (!held_ && errno != EWOULDBLOCK && errno != EINTR) return;
    if (std::chrono::steady_clock::now() > give_up) {
      throw BadInput(
          fmt::format("another perfsweep is writing {}; wait for it, or choose another file",
                      result_file.string()));
    }
    std::this_thread::sleep_for(20ms);
  }
}

WriterLock::~WriterLock() {
  if (file_->is_still_named()) unlink(path_.c_str());
}

void WriterLock::set_drafting(bool drafting) const {
  if (!drafting) return file_->truncate(0);
  file_->write(0, std::as_bytes(std::span(drafting_note)));
  file_->sync();
}

}  // namespace perfsweep::store
