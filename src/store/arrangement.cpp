#include "store/arrangement.hpp"

#include <fmt/format.h>
#include <hdf5_hl.h>

#include <algorithm>

namespace perfsweep::store {
namespace {

// An axis is sorted, whether it has numbers or words.
bool is_sorted_axis(hid_t scale) {
  const hsize_t size = h5::shape_of(scale).at(0);
  const h5::Handle type(H5Dget_type(scale));
  if (H5Tis_variable_str(type) <= 0) {
    std::vector<double> numbers(size);
    h5::check(H5Dread(scale, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data()));
    return std::ranges::is_sorted(numbers);
  }
  std::vector<char*> pointers(size);
  h5::check(H5Dread(scale, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, pointers.data()));
  std::vector<std::string> words;
  for (char* word : pointers) {
    // Numbers among the words come first, in their own order.
    if (word != nullptr && std::isalpha(static_cast<unsigned char>(*word)) != 0)
      words.emplace_back(word);
    H5free_memory(word);
  }
  return std::ranges::is_sorted(words);
}

}  // namespace

std::vector<std::string> run_dimensions(const Grid& grid) {
  std::vector<std::string> names;
  for (const Axis& axis : grid.extra) names.push_back(axis.name);
  names.insert(names.end(), {"epsilon", "K", "T", "seed"});
  return names;
}

h5::Shape run_shape(const Grid& grid) {
  h5::Shape shape;
  for (const Axis& axis : grid.extra) shape.push_back(axis.values.size());
  shape.insert(shape.end(), {grid.epsilon.size(), grid.K.size(), grid.T.size(), grid.seeds.size()});
  return shape;
}

void expect_order(hid_t file, const Grid& grid, const Layout& layout) {
  std::vector<std::string> arrays = {"status", "kernel", "failure"};
  for (const Variable& variable : layout.variables) arrays.push_back(variable.name);
  const std::vector<std::string> dimensions = run_dimensions(grid);
  for (unsigned axis = 0; axis < dimensions.size(); ++axis) {
    const h5::Handle scale = h5::open_array(file, dimensions[axis]);
    if (!is_sorted_axis(scale)) {
      throw std::runtime_error(fmt::format("its axis {} has been reordered", dimensions[axis]));
    }
    for (const std::string& array : arrays) {
      if (H5DSis_attached(h5::open_array(file, array), scale, axis) > 0) continue;
      throw std::runtime_error(fmt::format("the dimensions of {} have been rearranged", array));
    }
  }
}

}  // namespace perfsweep::store
