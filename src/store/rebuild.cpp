#include "store/rebuild.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "perfsweep/error.hpp"
#include "spec/extension.hpp"
#include "store/create.hpp"
#include "store/reader.hpp"
#include "store/writer.hpp"

namespace perfsweep::store {
namespace {

bool same_numbers(std::span<const double> a, std::span<const double> b) {
  return std::ranges::equal(
      a, b, [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); });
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
    for (const std::string& launch : source.reader.launches()) {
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
      check_conflicts(results, source.name);
      writer_.write(results);
    }
    writer_.request(pending);
  }

 private:
  // Two kernels differ in rounding, so only runs from one kernel can be compared.
  void check_conflicts(const Results& results, const std::string& name) {
    const std::size_t size = writer_.layout().record_size();
    for (std::size_t i = 0; i < results.outcomes.size(); ++i) {
      const Outcome& outcome = results.outcomes[i];
      if (!is_finished(outcome.status)) continue;
      if (!is_finished(writer_.status()[outcome.run])) {
        kernel_[outcome.run] = outcome.kernel;
      } else if (kernel_[outcome.run] == outcome.kernel &&
                 !same_numbers(writer_.read_record(outcome.run),
                               std::span(results.records).subspan(i * size, size))) {
        const Grid& grid = experiment_.grid;
        const Place at = grid.place_of(outcome.run);
        throw BadInput(fmt::format(
            "{} conflicts with an earlier file: they have other numbers for "
            "the run with epsilon = {}, K = {}, T = {} and seed {}",
            name, grid.epsilon[at.epsilon], grid.K[at.K], grid.T[at.T], grid.seeds[at.seed]));
      }
    }
  }

  ResultWriter& writer_;
  const Experiment& experiment_;
  std::vector<std::int8_t> kernel_;
  std::set<std::string> launches_;
};

}  // namespace

void rebuild(const std::filesystem::path& path, const Experiment& experiment, const Layout& layout,
             std::span<const Source> sources, const std::vector<bool>& requested) {
  const Replacement replacement(path);
  create_result_file(replacement.draft(), experiment, layout);
  {
    ResultWriter writer(replacement.draft());
    Copier copier(writer, experiment);
    for (const Source& source : sources) copier.copy(source);
    writer.request(requested);
    writer.commit();
  }
  replacement.publish();
}

}  // namespace perfsweep::store
