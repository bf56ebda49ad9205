#include "store/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <vector>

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

std::uint64_t File::size() const {
  struct stat opened {};
  if (fstat(descriptor_, &opened) != 0) fail("read");
  return opened.st_size;
}

void File::truncate(std::uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("write");
}

std::string File::head(std::size_t limit) const {
  std::string bytes(std::min<std::uint64_t>(size(), limit), '\0');
  read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

bool File::is_still_named() const {
  struct stat opened {};
  struct stat named {};
  // Any other failure, as of a network file system, says nothing about the name.
  if (stat(path_.c_str(), &named) != 0) return errno != ENOENT && errno != ENOTDIR;
  return fstat(descriptor_, &opened) == 0 && opened.st_ino == named.st_ino;
}

fs::path File::save_copy(const fs::path& like, const std::string& tag) const {
  fs::path path;
  for (int number = 1; path.empty() || fs::exists(fs::symlink_status(path)); ++number) {
    path = like.parent_path() / fmt::format("{}.{}{}{}", like.stem().string(), tag,
                                            number == 1 ? "" : fmt::format("-{}", number),
                                            like.extension().string());
  }
  const File copy(path, O_WRONLY | O_CREAT | O_EXCL);
  try {
    std::vector<std::byte> block(1 << 20);
    for (std::uint64_t done = 0, all = size(); done < all; done += block.size()) {
      block.resize(std::min<std::uint64_t>(block.size(), all - done));
      read(done, block);
      copy.write(done, block);
    }
    copy.sync();
  } catch (const std::system_error&) {
    unlink(path.c_str());
    throw;
  }
  return path;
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
