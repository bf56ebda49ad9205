#include "store/rebuild.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "core/target.hpp"
#include "core/variables.hpp"
#include "perfsweep/error.hpp"
#include "spec/extension.hpp"
#include "store/additions.hpp"
#include "store/reader.hpp"
#include "store/writer.hpp"

namespace perfsweep::store {
namespace {

namespace fs = std::filesystem;

bool same_numbers(std::span<const double> a, std::span<const double> b) {
  return std::ranges::equal(
      a, b, [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); });
}

bool is_blank(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isnan(value); });
}

// Gives `kept` the variables that only `other` has, as when a later release has recorded one more.
// False if the two differ in a variable that both have.
bool complete_record(const Layout& layout, std::span<double> kept, std::span<const double> other) {
  for (const Variable& variable : layout.variables) {
    const std::size_t width = layout.width(variable);
    if (is_blank(kept.first(width))) {
      std::ranges::copy(other.first(width), kept.begin());
    } else if (!is_blank(other.first(width)) &&
               !same_numbers(kept.first(width), other.first(width))) {
      return false;
    }
    kept = kept.subspan(width);
    other = other.subspan(width);
  }
  return true;
}

// The first release did not record the plug-in's hash with each launch.
std::string with_plugin_hash(const std::string& launch, const std::string& hash) {
  auto record = nlohmann::ordered_json::parse(launch, nullptr, false);
  if (!record.is_object() || record.contains("plugin_hash")) return launch;
  record["plugin_hash"] = hash;
  return record.dump();
}

// The records of `count` runs from `first`, one after another.
std::vector<double> read_records(const ResultReader& reader, std::size_t first, std::size_t count) {
  const Layout& layout = reader.layout();
  const std::size_t size = layout.record_size();
  std::vector<double> records(count * size);
  for (const Variable& variable : layout.variables) {
    const std::vector<double> values = reader.values(variable, first, count);
    const std::size_t width = layout.width(variable);
    const std::size_t offset = layout.offset(variable.name);
    for (std::size_t i = 0; i < count; ++i) {
      std::copy_n(&values[i * width], width, &records[i * size + offset]);
    }
  }
  return records;
}

class Copier {
 public:
  Copier(ResultWriter& writer, const Experiment& experiment)
      : writer_(writer), experiment_(experiment), kernel_(experiment.grid.runs(), -1) {}

  void copy(const Source& source) {
    const std::string& plugin_hash = source.reader.experiment().plugin_hash;
    for (std::string launch : source.reader.launches()) {
      if (plugin_hash != experiment_.plugin_hash) launch = with_plugin_hash(launch, plugin_hash);
      if (launches_.insert(launch).second) writer_.add_launch(launch);
    }
    const spec::RunMap to_whole(source.experiment, experiment_);
    const Widening widening(source.reader.layout(), writer_.layout());
    const std::vector<Status>& status = source.reader.status();
    const std::vector<std::int8_t> kernels = source.reader.kernels();
    const std::vector<std::int8_t> failures = source.reader.failures();
    const std::vector<std::string> messages = source.reader.failure_messages();
    const std::size_t size = source.reader.layout().record_size();
    const std::size_t block = std::max<std::size_t>((1 << 19) / writer_.layout().record_size(), 1);

    std::vector<bool> pending(experiment_.grid.runs());
    for (std::size_t first = 0; first < status.size(); first += block) {
      const std::size_t count = std::min(block, status.size() - first);
      if (std::ranges::count(std::span(status).subspan(first, count), Status::not_requested) ==
          static_cast<std::ptrdiff_t>(count)) {
        continue;
      }
      const std::vector<double> records = read_records(source.reader, first, count);
      Results results;
      for (std::size_t run = first; run < first + count; ++run) {
        if (status[run] == Status::pending) pending[to_whole(run)] = true;
        if (status[run] == Status::pending || status[run] == Status::not_requested) continue;
        const auto row = static_cast<std::uint8_t>(failures[run]);
        results.outcomes.push_back(
            {to_whole(run), status[run], kernels[run], row < messages.size() ? messages[row] : ""});
        widening.append(&records[(run - first) * size], results.records);
      }
      compare_repeated_runs(results, source.name);
      writer_.write(results);
    }
    writer_.request(pending);
  }

 private:
  // Kernels and their revisions differ in rounding, so only runs from the same can be compared.
  void compare_repeated_runs(const Results& results, const std::string& name) {
    const std::size_t size = writer_.layout().record_size();
    for (std::size_t i = 0; i < results.outcomes.size(); ++i) {
      const Outcome& outcome = results.outcomes[i];
      if (!is_finished(outcome.status)) continue;
      if (!is_finished(writer_.status()[outcome.run])) {
        kernel_[outcome.run] = outcome.kernel;
      } else if (kernel_[outcome.run] == outcome.kernel) {
        const std::vector<double> kept = writer_.read_record(outcome.run);
        const std::span<const double> other = std::span(results.records).subspan(i * size, size);
        if (revision_of(kept) != revision_of(other) || revision_of(kept) == mixed_revisions)
          continue;
        std::vector<double> completed = kept;
        if (writer_.status()[outcome.run] != outcome.status ||
            !complete_record(writer_.layout(), completed, other)) {
          refuse_conflict(outcome.run, name);
        }
        if (!same_numbers(kept, completed)) writer_.replace_record(outcome.run, completed);
      }
    }
  }

  double revision_of(std::span<const double> record) const {
    return revision_or_first(value_in(writer_.layout(), record.data(), Recorded::arithmetic));
  }

  [[noreturn]] void refuse_conflict(std::size_t run, const std::string& name) const {
    const Grid& grid = experiment_.grid;
    const Place at = grid.place_of(run);
    throw BadInput(fmt::format(
        "{} conflicts with an earlier file: they have other numbers for the run with epsilon = {}, "
        "K = {}, T = {} and seed {}. Another compiler, C library or family of processors can round "
        "differently; then merge only files that have no run in common",
        name, grid.epsilon[at.epsilon], grid.K[at.K], grid.T[at.T], grid.seeds[at.seed]));
  }

  ResultWriter& writer_;
  const Experiment& experiment_;
  std::vector<std::int8_t> kernel_;
  std::set<std::string> launches_;
};

// The rounds of all sources, under the first one's question.
std::optional<Rounds> rounds_of(std::span<const Source> sources) {
  std::optional<Rounds> all;
  for (const Source& source : sources) {
    const std::optional<Rounds>& own = source.reader.rounds();
    if (!own) continue;
    if (!all) all = own;
    for (const Round& round : own->all) {
      if (std::ranges::count(all->all, round) == 0) all->all.push_back(round);
    }
  }
  return all;
}

std::vector<bool> runs_in(const Experiment& whole, std::span<const Source> sources,
                          std::vector<bool> requested) {
  requested.resize(whole.grid.runs());
  for (const Source& source : sources) {
    const spec::RunMap to_whole(source.experiment, whole);
    const std::vector<Status>& status = source.reader.status();
    for (std::size_t run = 0; run < status.size(); ++run) {
      if (status[run] != Status::not_requested) requested[to_whole(run)] = true;
    }
  }
  return requested;
}

}  // namespace

std::vector<std::string> rebuild(const fs::path& path, Blueprint blueprint,
                                 std::span<const Source> sources,
                                 const std::vector<bool>& requested) {
  if (!blueprint.rounds) blueprint.rounds = rounds_of(sources);
  // The curves of such a file have very different seeds and T, so most of its grid is empty.
  if (blueprint.rounds) blueprint.room = runs_in(blueprint.experiment, sources, requested);
  if (std::ranges::count(blueprint.room, true) == 0) blueprint.room.clear();
  const Replacement replacement(path);
  std::vector<std::vector<std::string>> left_behind;
  create_result_file(replacement.draft(), blueprint, [&](hid_t file) {
    for (const Source& source : sources) {
      left_behind.push_back(copy_additions(source.name, source.reader, file));
    }
  });
  {
    ResultWriter writer(replacement.draft());
    Copier copier(writer, blueprint.experiment);
    for (const Source& source : sources) copier.copy(source);
    writer.request(requested);
    writer.commit();
  }
  std::vector<std::string> warnings;
  fs::path old_file;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (left_behind[i].empty()) continue;
    const bool is_replaced = fs::exists(path) && fs::equivalent(path, sources[i].name);
    if (is_replaced && old_file.empty()) old_file = File(path, O_RDONLY).save_copy(path, "old");
    warnings.push_back(fmt::format("the new {} cannot hold {}; see {} for that", path.string(),
                                   fmt::join(left_behind[i], ", "),
                                   is_replaced ? old_file.string() : sources[i].name));
  }
  replacement.publish();
  return warnings;
}

void create_with_runs(const fs::path& path, const Blueprint& blueprint, const Results& results) {
  const Replacement replacement(path);
  create_result_file(replacement.draft(), blueprint, [](hid_t) {});
  {
    ResultWriter writer(replacement.draft());
    std::vector<bool> requested(blueprint.experiment.grid.runs());
    for (const Outcome& outcome : results.outcomes) requested[outcome.run] = true;
    writer.request(requested);
    writer.write(results);
    writer.commit();
  }
  replacement.publish();
}

}  // namespace perfsweep::store
