#include "sweep/withdraw.hpp"

#include "spec/where.hpp"
#include "store/snapshots.hpp"
#include "store/writer.hpp"
#include "sweep/output_file.hpp"

namespace perfsweep::sweep {

std::size_t withdraw(const std::string& file, const std::optional<std::string>& where,
                     Observer& observer) {
  const OutputFile output(file, observer);
  const store::ResultReader reader(output.path());
  const Experiment& experiment = reader.experiment();
  const std::vector<bool> chosen = where ? spec::runs_where(*where, experiment)
                                         : std::vector<bool>(experiment.grid.runs(), true);
  if (reader.addresses().empty()) {
    const store::Source old{reader, experiment, output.path().string()};
    output.rebuild({experiment, reader.layout(), reader.column_names(), reader.table()}, {&old, 1});
  }

  store::ResultWriter writer(output.path());
  store::SnapshotFile snapshots(output.path(), experiment, writer.status());
  const std::size_t count = writer.withdraw(chosen);
  for (std::size_t run = 0; run < chosen.size(); ++run) {
    if (chosen[run]) snapshots.erase(run);
  }
  snapshots.save();
  return count;
}

}  // namespace perfsweep::sweep
