#pragma once

#include "rates/sweep.hpp"
#include "store/reader.hpp"

namespace perfsweep::cli {

/// A result file as the fits and claims see it. A variable is read when it is first needed.
class FileSweep final : public rates::Sweep {
 public:
  explicit FileSweep(const std::filesystem::path& path) : reader_(path) {}

  const Experiment& experiment() const override { return reader_.experiment(); }
  const Layout& layout() const override { return reader_.layout(); }
  const std::vector<Status>& status() const override { return reader_.status(); }
  std::vector<double> values(const Variable& variable, std::size_t first,
                             std::size_t count) const override {
    return reader_.values(variable, first, count);
  }
  std::vector<std::int64_t> checkpoint_times(const Place& cell) const override {
    return reader_.checkpoint_times(cell);
  }

 private:
  std::vector<double> final_values(const Variable& variable) const override {
    return reader_.final_values(variable);
  }

  store::ResultReader reader_;
};

}  // namespace perfsweep::cli
