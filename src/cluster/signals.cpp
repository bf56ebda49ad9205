#include "cluster/signals.hpp"

#include <atomic>
#include <csignal>

namespace perfsweep::cluster {
namespace {

std::atomic<bool> signalled = false;

}  // namespace

void catch_stop_signals() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { signalled = true; };
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGUSR1, SIGTERM, SIGINT}) sigaction(number, &action, nullptr);
  struct sigaction before {};
  sigaction(SIGHUP, nullptr, &before);
  if (before.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // nohup stays in force
  // A closed log or a file size limit is then an error to report, not a sudden death.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool stop_signalled() { return signalled; }

}  // namespace perfsweep::cluster
