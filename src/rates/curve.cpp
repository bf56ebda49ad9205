#include "rates/curve.hpp"

#include <algorithm>
#include <cmath>

#include "rates/method.hpp"
#include "rates/metric.hpp"

namespace perfsweep::rates {
namespace {

// Checkpoints that are closer than this ratio add cost and hardly any information.
constexpr double closest_checkpoints = 1.05;

// The points without cells that have only begun.
std::vector<const CurvePoint*> begun_points(const Curve& curve) {
  std::size_t most_done = 0;
  for (const CurvePoint& point : curve.points) most_done = std::max(most_done, point.counts.done);
  std::vector<const CurvePoint*> points;
  for (const CurvePoint& point : curve.points) {
    const bool is_complete = point.counts.pending == 0 && point.counts.done >= 3;
    if (point.counts.diverged > 0 || is_complete ||
        point.counts.done >= std::clamp<std::size_t>(most_done, 1, enough_seeds)) {
      points.push_back(&point);
    }
  }
  return points;
}

// A seed's noise at all T cancels in the curve's shape, but only if every T has that seed. So the
// means are taken again on the shared seeds, unless those are too few.
void keep_shared_seeds(const Curve& curve, const std::vector<const CurvePoint*>& points,
                       UsableMeans& usable) {
  std::vector shared(points.front()->values.size(), true);
  std::size_t fewest = shared.size(), most = 0;
  for (const CurvePoint* point : points) {
    fewest = std::min(fewest, point->counts.done);
    most = std::max(most, point->counts.done);
    for (std::size_t seed = 0; seed < shared.size(); ++seed) {
      if (std::isnan(point->values[seed])) shared[seed] = false;
    }
  }
  const std::size_t count = std::count(shared.begin(), shared.end(), true);
  if (count == most || count < std::max(fewest / 2, std::min(fewest, enough_seeds))) return;

  std::vector<Statistic> means;
  for (const CurvePoint* point : points) {
    std::vector<double> values = point->values;
    for (std::size_t seed = 0; seed < shared.size(); ++seed) {
      if (!shared[seed]) values[seed] = not_a_number;
    }
    means.push_back(mean_over_seeds(values, curve.deterministic));
  }
  if (!std::ranges::all_of(means, is_positive)) return;
  usable.means = std::move(means);
  usable.shared_seeds = count;
}

}  // namespace

Curve curve_across_runs(const Sweep& sweep, const std::string& metric, const Place& curve) {
  Curve found{{}, is_deterministic(sweep.settings(curve.variant))};
  for (Place place = curve; place.T < sweep.grid().T.size(); ++place.T) {
    const Cell cell(sweep, place);
    if (cell.counts.requested() == 0) continue;
    found.points.push_back({cell.T, sweep.where_done(sweep.recorded(metric, place), place),
                            cell.counts, rounding_error(metric, cell)});
  }
  return found;
}

Place longest_cell(const Sweep& sweep, Place curve) {
  Place longest = curve;
  std::size_t most_finished = 0;
  for (curve.T = 0; curve.T < sweep.grid().T.size(); ++curve.T) {
    const Counts counts = sweep.counts(curve);
    const std::size_t finished = std::min(counts.done + counts.diverged, enough_seeds);
    if (counts.requested() == 0 || finished < most_finished) continue;
    most_finished = finished;
    longest = curve;
  }
  return longest;
}

Curve curve_along_run(const Sweep& sweep, const std::string& trace, const Place& place) {
  const Cell cell(sweep, place);
  const std::vector<std::int64_t> times = sweep.checkpoint_times(place);
  const std::vector<std::vector<double>> values = cell.trace(trace);
  const double rounding_level = rounding_error(trace, cell);
  Curve found{{}, is_deterministic(cell.settings)};
  for (std::size_t i = times.size(); i-- > 0 && times[i] > 0;) {
    const auto t = static_cast<double>(times[i]);
    if (!found.points.empty() && t * closest_checkpoints > found.points.back().T) continue;
    found.points.push_back({t, sweep.where_done(values[i], place), cell.counts, rounding_level});
  }
  std::ranges::reverse(found.points);
  return found;
}

UsableMeans usable_means(const Curve& curve) {
  std::vector<const CurvePoint*> points = begun_points(curve);
  std::vector<Statistic> means;
  means.reserve(points.size());
  for (const CurvePoint* point : points) {
    means.push_back(mean_over_seeds(point->values, curve.deterministic));
  }
  UsableMeans usable;
  for (const CurvePoint* point : points) {
    if (point->counts.diverged == 0 && (usable.seeds == 0 || point->counts.done < usable.seeds))
      usable.seeds = point->counts.done;
  }
  std::size_t end = points.size();
  for (; end > 0 && std::abs(means[end - 1].value) <= points[end - 1]->rounding_level; --end) {
    usable.rounding_from = points[end - 1];
  }

  std::size_t first = end;
  while (first > 0 && is_positive(means[first - 1])) --first;
  if (first > 0) {
    usable.shortfall = points[first - 1]->counts.diverged > 0 ? Shape::diverged
                       : std::isnan(means[first - 1].value)   ? Shape::not_recorded
                                                              : Shape::not_positive;
  }
  points = {points.begin() + first, points.begin() + end};
  usable.means.assign(means.begin() + first, means.begin() + end);
  for (const CurvePoint* point : points) usable.T.push_back(point->T);
  if (!points.empty()) keep_shared_seeds(curve, points, usable);
  return usable;
}

}  // namespace perfsweep::rates
