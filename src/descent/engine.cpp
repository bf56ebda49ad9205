#include "descent/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "descent/bundle.hpp"

namespace perfsweep::descent {
namespace {

constexpr std::size_t kept_variants = 8;

bool same_data(const Settings& a, const Settings& b) {
  static const std::set<std::string> deciding = [] {
    std::set<std::string> names = {"features"};
    for (const Key& key : data::file_data_keys()) names.insert(key.name);
    for (const Key& key : data::synthetic_data_keys()) names.insert(key.name);
    return names;
  }();
  return std::ranges::all_of(deciding, [&](const std::string& name) {
    return !a.has(name) || a.value(name) == b.value(name);
  });
}

// Variables and axes share the root group of the result file.
void check_variable_names(const Layout& layout, const Grid& grid) {
  std::set<std::string> taken = {"status", "kernel", "failure", "t",          "log",      "epsilon",
                                 "K",      "T",      "seed",    "checkpoint", "parameter"};
  const auto claim = [&taken](const std::string& name) {
    if (taken.insert(name).second) return;
    throw BadSetting(name, fmt::format("the result file cannot have two things called {}; rename "
                                       "the problem's key or measure",
                                       name));
  };
  for (const Variable& variable : layout.variables) claim(variable.name);
  for (const Axis& axis : grid.extra) claim(axis.name);
}

std::string current_message() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "the problem threw something that is not a std::exception";
  }
}

}  // namespace

struct Engine::Prepared {
  Prepared(std::size_t index, Settings settings, const ProblemKind& kind,
           std::shared_ptr<const data::DataSet> data, Target target)
      : index(index),
        variant(std::move(settings), kind, std::move(data), target),
        recorder(variant) {}

  std::size_t index;
  Variant variant;
  Recorder recorder;
};

/// What the runs of one bundle share.
struct Engine::Bundle {
  const Prepared& prepared;
  const Course& course;
  const Widening& widening;
  std::int64_t steps_done;
};

Engine::Engine(Experiment experiment, spec::Inputs inputs, Target target)
    : experiment_(std::move(experiment)), inputs_(std::move(inputs)), target_(target) {}

std::shared_ptr<const Engine::Prepared> Engine::prepare(std::size_t variant) {
  const std::lock_guard lock(mutex_);
  for (const auto& prepared : recent_) {
    if (prepared->index == variant) return prepared;
  }
  Settings settings = experiment_.settings(variant);
  std::shared_ptr<const data::DataSet> data;
  for (const auto& prepared : recent_) {
    if (same_data(settings, prepared->variant.settings)) data = prepared->variant.data;
  }
  if (recent_.size() == kept_variants) recent_.pop_front();
  if (!data) {
    data = std::make_shared<data::DataSet>(
        inputs_.kind->uses_data
            ? data::make_data_set(spec::data_settings(experiment_, variant), inputs_.table.get())
            : data::DataSet{});
  }
  return recent_.emplace_back(
      std::make_shared<Prepared>(variant, std::move(settings), *inputs_.kind, data, target_));
}

std::shared_ptr<const Variant> Engine::variant(std::size_t index) {
  const auto prepared = prepare(index);
  return {prepared, &prepared->variant};
}

Layout Engine::layout_of(std::size_t variant) { return prepare(variant)->recorder.layout(); }

Survey Engine::survey(const spec::Spec& spec) {
  const Grid& grid = experiment_.grid;
  Survey survey;
  survey.costs.resize(grid.variants());
  if (inputs_.table) survey.notes = inputs_.table->notes;
  try {
    std::shared_ptr<const Prepared> prepared;
    for (std::size_t run = 0; run < spec.wanted.size(); ++run) {
      if (!spec.wanted[run]) continue;
      const Place at = grid.place_of(run);
      if (!prepared || prepared->index != at.variant) {
        if (!prepared && inputs_.table) survey.notes.push_back(variant(at.variant)->data->summary);
        prepared = prepare(at.variant);
        survey.layout.include(prepared->recorder.layout());
        survey.costs[at.variant] = prepared->variant.cost();
        survey.uses_simd |= prepared->variant.target != Target::reference;
      }
      prepared->variant.check(grid.epsilon[at.epsilon], grid.K[at.K], grid.T[at.T]);
      run += grid.seeds.size() - 1 - at.seed;  // the other seeds pass or fail alike
    }
    check_variable_names(survey.layout, grid);
  } catch (const BadSetting& error) {
    throw spec.locate(error);
  }
  return survey;
}

void Engine::execute(const Task& task, const Layout& layout, Supervisor& supervisor) {
  const Grid& grid = experiment_.grid;
  std::map<std::uint64_t, const Snapshot*> snapshots;
  for (const Snapshot& snapshot : task.snapshots) snapshots[snapshot.run] = &snapshot;

  for (std::size_t next = 0; next < task.runs.size() && !supervisor.stop_requested();) {
    const Place cell = grid.place_of(task.runs[next]);
    const auto prepared = prepare(cell.variant);
    const Variant& variant = prepared->variant;
    const Layout& own = prepared->recorder.layout();
    const Course course(variant, grid.K[cell.K], grid.T[cell.T]);
    const Widening widening(own, layout);
    const std::size_t record_size = own.record_size();

    // Neighbours share a bundle while they are at the same step, and can share their rows.
    Bundle bundle{*prepared, course, widening, 0};
    std::vector<RunState> runs;
    for (; next < task.runs.size() && !supervisor.stop_requested(); ++next) {
      const Place at = grid.place_of(task.runs[next]);
      if (at.variant != cell.variant || at.K != cell.K || at.T != cell.T) break;
      RunState run{task.runs[next], static_cast<std::uint64_t>(grid.seeds[at.seed]),
                   grid.epsilon[at.epsilon], own.parameters, record_size};
      std::int64_t steps_done = 0;
      const auto found = snapshots.find(run.run);
      if (found != snapshots.end() && found->second->state.size() == run.size(variant.twin)) {
        steps_done = found->second->steps;
        run.numbers = found->second->state;
      }
      if (!runs.empty() &&
          (runs.size() == variant.kernel->width() || steps_done != bundle.steps_done ||
           (variant.has_own_rows() && run.seed != runs.back().seed))) {
        run_bundle(bundle, std::exchange(runs, {}), supervisor);
      }
      bundle.steps_done = steps_done;
      runs.push_back(std::move(run));
    }
    run_bundle(bundle, std::move(runs), supervisor);
  }
}

void Engine::run_bundle(const Bundle& bundle, std::vector<RunState> runs, Supervisor& supervisor) {
  if (runs.empty() || supervisor.stop_requested()) return;
  const Prepared& prepared = bundle.prepared;
  const auto kernel = static_cast<std::int8_t>(prepared.variant.target);
  const auto hand_in = [&](const Outcome& outcome, const double* record) {
    Results results{{outcome}, {}};
    bundle.widening.append(record, results.records);
    supervisor.accept(results);
  };
  try {
    descend(prepared.variant, prepared.recorder, bundle.course, runs, bundle.steps_done, supervisor,
            [&](RunState& run) {
              hand_in({run.run, run.status, kernel}, run.record());
            });
  } catch (...) {
    if (runs.size() == 1) {
      hand_in({runs[0].run, Status::failed, kernel, current_message()},
              std::vector(runs[0].record_size, not_a_number).data());
      return;
    }
    // Find the run that threw; the others get their results alone.
    for (RunState& run : runs) run_bundle(bundle, {std::move(run)}, supervisor);
  }
}

}  // namespace perfsweep::descent
