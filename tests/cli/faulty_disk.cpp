// Preloaded into perfsweep, it makes the Nth write, sync or rename under a directory go wrong.
//   FAULT_DIRECTORY  where; the file `struck` appears there when the fault happens
//   FAULT_AT         N
//   FAULT            fail (once), full (from then on), kill (half-way through a write),
//                    trace (no fault: prints each call), or no-locks
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string path_of(int descriptor) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return readlink(link.c_str(), path.data(), path.size() - 1) > 0 ? path.data() : "";
}

bool strikes(const std::string& path, const std::string& call) {
  static std::atomic<long> calls = 0;
  const std::string directory = setting("FAULT_DIRECTORY");
  if (directory.empty() || !(path + "/").starts_with(directory)) return false;
  if (setting("FAULT") == "trace") std::fprintf(stderr, "disk %s\n", call.c_str());
  const long number = ++calls;
  const long chosen = std::strtol(setting("FAULT_AT").c_str(), nullptr, 10);
  if (number != chosen && (setting("FAULT") != "full" || number < chosen)) return false;
  close(creat((directory + "struck").c_str(), 0600));
  return true;
}

int fault() {
  if (setting("FAULT") == "kill") raise(SIGKILL);
  errno = setting("FAULT") == "full" ? ENOSPC : EIO;
  return -1;
}

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" {

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  const auto write = real<ssize_t(int, const void*, size_t, off_t)>("pwrite");
  if (!strikes(path_of(descriptor), "write " + std::to_string(offset)))
    return write(descriptor, bytes, count, offset);
  write(descriptor, bytes, count / 2, offset);
  return fault();
}

ssize_t pwrite64(int descriptor, const void* bytes, size_t count, off64_t offset) {
  return pwrite(descriptor, bytes, count, offset);
}

int fsync(int descriptor) {
  if (strikes(path_of(descriptor), "sync 0")) return fault();
  // Nothing here loses power, and real syncs would take most of the tests' time.
  return 0;
}

int rename(const char* from, const char* to) noexcept {
  return strikes(to, "rename 0") ? fault()
                                 : real<int(const char*, const char*)>("rename")(from, to);
}

// <fcntl.h> has a struct of this name, so the function goes by its symbol.
int refuse_lock(int descriptor, int operation) __asm__("flock");
int refuse_lock(int descriptor, int operation) {
  if (setting("FAULT") != "no-locks") return real<int(int, int)>("flock")(descriptor, operation);
  errno = ENOLCK;
  return -1;
}
}
