#include "spec/python.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

#include "perfsweep/error.hpp"

namespace perfsweep::spec {
namespace {

int checked_call(int result, const char* action) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), action);
  return result;
}

}  // namespace

std::vector<std::string> python_candidates() {
  const char* chosen = std::getenv("PERFSWEEP_PYTHON");
  if (chosen != nullptr && *chosen != '\0') return {chosen};
  return {"python3", "/usr/bin/python3"};
}

std::filesystem::path python_script(const char* name) {
  std::filesystem::path script = std::filesystem::read_symlink("/proc/self/exe").parent_path() /
                                 PERFSWEEP_PYTHON_FROM_BIN / name;
  if (!std::filesystem::exists(script)) {
    throw std::runtime_error(fmt::format("this install is incomplete: there is no {}",
                                         script.lexically_normal().string()));
  }
  return script;
}

Tracer::Tracer() {
  if (const char* waiting = std::getenv("PERFSWEEP_TRACER")) {
    sockaddr_un address{AF_UNIX, {}};
    std::string_view(waiting).copy(address.sun_path, sizeof address.sun_path - 1);
    socket_ = checked_call(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket");
    checked_call(
        connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address),
        "cannot reach the Python that has started this sweep, which must be on rank 0's host");
    return;
  }
  const std::vector<std::string> pythons = python_candidates();
  for (const std::string& python : pythons) {
    if (start(python)) return;
    hang_up();
  }
  throw BadInput(fmt::format(
      "a problem or a rule in Python needs Python 3.10 or later with NumPy, and {} is not one. "
      "Install NumPy, or set PERFSWEEP_PYTHON to a Python that has it",
      fmt::join(pythons, " or ")));
}

Tracer::~Tracer() { hang_up(); }

bool Tracer::start(const std::string& python) {
  const std::string script = python_script("launch_tracer.py");
  std::array<int, 2> ends{};
  checked_call(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()),
               "cannot make a socket");
  socket_ = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  constexpr int answering_descriptor = 3;
  posix_spawn_file_actions_adddup2(&actions, ends[1], answering_descriptor);
  // What the user's code prints must not land in the program's JSON.
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  // -B keeps byte code out of the install and the user's directory, and -u shows prints at once.
  const std::array<const char*, 4> arguments = {python.c_str(), "-Bu", script.c_str(), nullptr};
  const int error = posix_spawnp(&process_, python.c_str(), &actions, nullptr,
                                 const_cast<char* const*>(arguments.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) process_ = 0;
  return error == 0 && !read_line().empty();
}

// Python ends as soon as the socket is closed.
void Tracer::hang_up() {
  if (socket_ >= 0) close(std::exchange(socket_, -1));
  if (process_ != 0) waitpid(std::exchange(process_, 0), nullptr, 0);
}

// Python says nothing that it was not asked, so a line's end is the last thing to read.
std::string Tracer::read_line() {
  std::string line;
  std::array<char, 1 << 16> block{};
  while (!line.ends_with('\n')) {
    const ssize_t count = read(socket_, block.data(), block.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return "";
    line.append(block.data(), count);
  }
  return line;
}

nlohmann::json Tracer::ask(const nlohmann::json& question) {
  const std::string text =
      question.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + "\n";
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t count = send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) break;
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
  const std::string line = read_line();
  if (line.empty()) throw BadInput("Python ended while it was tracing");
  nlohmann::json answer = nlohmann::json::parse(line);
  if (answer.contains("error")) throw BadInput(answer["error"].get<std::string>());
  return answer;
}

}  // namespace perfsweep::spec
