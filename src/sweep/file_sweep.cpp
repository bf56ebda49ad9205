#include "sweep/file_sweep.hpp"

#include <fmt/format.h>

#include "perfsweep/error.hpp"
#include "spec/where.hpp"

namespace perfsweep::sweep {

FileSweep::FileSweep(const Selection& selection) : reader_(selection.file) {
  if (!selection.where) return;
  const std::vector<bool> kept = spec::runs_where(*selection.where, experiment());
  selected_ = reader_.status();
  for (std::size_t run = 0; run < kept.size(); ++run) {
    if (!kept[run]) selected_[run] = Status::not_requested;
  }
  if (counts().requested() == 0) {
    throw BadInput(
        fmt::format("where = \"{}\" keeps no run that {} has", *selection.where, selection.file));
  }
}

}  // namespace perfsweep::sweep
