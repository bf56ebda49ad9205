#include "support/program.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "spec/experiment_json.hpp"
#include "store/reader.hpp"
#include "text/hash.hpp"

namespace perfsweep::testing {

namespace {

// PERFSWEEP names another build to test, such as the one with sanitizers.
std::string program() {
  const char* chosen = std::getenv("PERFSWEEP");
  return chosen != nullptr ? chosen : PERFSWEEP_PROGRAM;
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Process::Process(const Words& command, const Words& environment) {
  Words words = Words{"env",
                      "OMPI_ALLOW_RUN_AS_ROOT=1",
                      "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                      "OMPI_MCA_odls_base_sigkill_timeout=0",
                      "OMPI_MCA_pml=ob1",
                      "OMPI_MCA_btl=self,vader",
                      "OMPI_MCA_plm_rsh_agent=false",
                      "TMPDIR=" + streams_ / ""} +
                environment + command;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, (streams_ / "out").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, 2, (streams_ / "err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  const int error = posix_spawnp(&id_, "env", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + command[0]);
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

pid_t Process::rank(int number) const {
  const std::string wanted = fmt::format("OMPI_COMM_WORLD_RANK={}{}", number, '\0');
  pid_t found = 0;
  wait_until([&] {
    for (const auto& thread :
         std::filesystem::directory_iterator(fmt::format("/proc/{}/task", id_))) {
      std::ifstream children(thread.path() / "children");
      for (pid_t child = 0; children >> child;) {
        if (bytes_of(fmt::format("/proc/{}/environ", child)).find(wanted) != std::string::npos)
          found = child;
      }
    }
    return found != 0;
  });
  return found;
}

Ending Process::wait() {
  int status = 0;
  wait_until([&] { return waitpid(id_, &status, WNOHANG) == id_; });
  id_ = 0;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          bytes_of(streams_ / "out"), err()};
}

Words perfsweep_command(const Words& arguments, int ranks) {
  const Words launcher = {PERFSWEEP_MPIRUN, "--oversubscribe", "-np", std::to_string(ranks)};
  return (ranks > 0 ? launcher : Words{}) + Words{program()} + arguments;
}

Ending perfsweep(const Words& arguments, int ranks, const Words& environment) {
  return Process(perfsweep_command(arguments, ranks), environment).wait();
}

void wait_until(const std::function<bool()>& condition) {
  using namespace std::chrono_literals;
  const auto give_up = std::chrono::steady_clock::now() + 2min;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > give_up) throw std::runtime_error("waited in vain");
    std::this_thread::sleep_for(2ms);
  }
}

std::map<std::string, std::string> finished_runs(const std::string& file) {
  const store::ResultReader reader(file);
  const Grid& grid = reader.experiment().grid;
  std::vector<std::string> bits(grid.runs());
  for (const Variable& variable : reader.layout().variables) {
    const std::vector<double> values = reader.values(variable, 0, grid.runs());
    const std::size_t bytes = reader.layout().width(variable) * sizeof(double);
    for (std::size_t run = 0; run < bits.size(); ++run) {
      bits[run].append(reinterpret_cast<const char*>(values.data()) + run * bytes, bytes);
    }
  }
  std::vector<std::string> variants;
  for (std::size_t i = 0; i < grid.variants(); ++i)
    variants.push_back(spec::variant_identity(reader.experiment(), i));
  std::map<std::string, std::string> runs;
  for (std::size_t run = 0; run < bits.size(); ++run) {
    const Status status = reader.status()[run];
    if (!is_finished(status)) continue;
    const Place at = grid.place_of(run);
    runs[fmt::format("{:.8} epsilon={} K={} T={} seed={}", variants[at.variant],
                     grid.epsilon[at.epsilon], grid.K[at.K], grid.T[at.T], grid.seeds[at.seed])] =
        fmt::format("{} {}", status_names.at(static_cast<std::size_t>(status)),
                    text::hash_of(bits[run]));
  }
  return runs;
}

std::size_t count_status(const std::string& file, Status status) {
  if (!std::filesystem::exists(file)) return 0;
  return std::ranges::count(store::ResultReader(file).status(), status);
}

}  // namespace perfsweep::testing
