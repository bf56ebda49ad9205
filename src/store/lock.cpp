#include "store/lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <system_error>
#include <thread>

#include "perfsweep/error.hpp"

namespace perfsweep::store {
namespace {

// A writer removes the lock file as it leaves, so a lock may be won on a file that has no name.
bool is_still_named(const File& file, const std::filesystem::path& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(file.descriptor(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace

WriterLock::WriterLock(const std::filesystem::path& result_file)
    : path_(with_suffix(result_file, ".lock")) {
  using namespace std::chrono_literals;
  // The ranks of a launcher that was just killed live on for about a second.
  const auto give_up = std::chrono::steady_clock::now() + 2s;
  while (true) {
    try {
      file_ = std::make_unique<File>(path_, O_RDWR | O_CREAT);
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::no_space_on_device) throw;
      throw BadInput(
          fmt::format("cannot write {}: {}", result_file.string(), error.code().message()));
    }
    held_ = flock(file_->descriptor(), LOCK_EX | LOCK_NB) == 0;
    if (held_ && is_still_named(*file_, path_)) return;
    if (!held_ && errno != EWOULDBLOCK && errno != EINTR) return;
    if (std::chrono::steady_clock::now() > give_up) {
      throw BadInput(
          fmt::format("another perfsweep is writing {}; wait for it, or choose another file",
                      result_file.string()));
    }
    std::this_thread::sleep_for(20ms);
  }
}

WriterLock::~WriterLock() { unlink(path_.c_str()); }

}  // namespace perfsweep::store
