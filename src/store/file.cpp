#include "store/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

namespace perfsweep::store {

namespace fs = std::filesystem;

File::File(fs::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail("open");
}

File::~File() { close(descriptor_); }

void File::fail(const char* action) const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          std::string("cannot ") + action + " " + path_.string());
}

void File::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail("write");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void File::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    errno = EIO;  // for a file that ends too soon
    const ssize_t count =
        pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail("read");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void File::sync() const {
  // EINVAL: some network file systems cannot sync a directory, and have nothing to sync there.
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail("sync");
}

Replacement::Replacement(const fs::path& target)
    : target_(fs::absolute(target)), draft_(with_suffix(target_, ".partial")) {
  fs::remove(draft_);
}

Replacement::~Replacement() {
  std::error_code ignored;
  fs::remove(draft_, ignored);
}

void Replacement::publish() const {
  File(draft_, O_RDWR).sync();
  if (fs::exists(target_)) fs::permissions(draft_, fs::status(target_).permissions());
  fs::rename(draft_, target_);
  File(target_.parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace perfsweep::store
