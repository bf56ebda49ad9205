#pragma once

#include <optional>
#include <string>
#include <vector>

namespace perfsweep {

/// A command returns one of these, or throws: BadInput ends as `refused`, anything else as
/// `failure`.
namespace exit_status {
inline constexpr int success = 0;
inline constexpr int failure = 1;
inline constexpr int refused = 2;
inline constexpr int run_again = 75;
}  // namespace exit_status

struct SpecOptions {
  std::string path;
  /// Each is table.key=VALUE.
  std::vector<std::string> overrides;
};

struct PlanOptions {
  SpecOptions spec;
  bool json = false;
};

struct RunOptions {
  SpecOptions spec;
  std::string output;
  std::string time_limit;
  std::string snapshot_every = "60s";
  std::string worker_timeout = "60s";
  std::string kernel = "auto";
  /// 0 leaves the choice to OMP_NUM_THREADS or the rank's share of the cores.
  int threads = 0;
};

struct StatusOptions {
  std::string file;
  bool json = false;
};

struct FitOptions {
  std::string file;
  std::string metric = "sps_mean";
  bool json = false;
};

struct VerifyOptions {
  std::string file;
  std::vector<std::string> claims;
  std::optional<std::string> bound;
  /// What `bound` limits.
  std::string metric = "sps_mean";
  bool json = false;
};

struct MergeOptions {
  std::vector<std::string> files;
  std::string output;
};

struct ReportOptions {
  std::string file;
  std::string output = "report.html";
  std::string figures;
  std::vector<std::string> claims;
  std::optional<std::string> bound;
  /// The SPS level for "samples needed"; without it the report chooses one.
  std::optional<double> level;
};

int plan_command(const PlanOptions& options);
int run_command(const RunOptions& options);
int check_command(const SpecOptions& options);
int status_command(const StatusOptions& options);
int fit_command(const FitOptions& options);
int verify_command(const VerifyOptions& options);
int merge_command(const MergeOptions& options);
int export_command(const std::string& path);
int report_command(const ReportOptions& options);
int problems_command(const std::string& plugin);

}  // namespace perfsweep
