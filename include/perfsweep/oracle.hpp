#pragma once

#include <cstddef>

#include "perfsweep/array.hpp"

namespace perfsweep {

/// A question to the oracle: the model θ, on data that respond to the model `deployed`.
struct Query {
  const Array& theta;
  const Array& deployed;
  /// Which of the step's batches, for a rule that demands several.
  std::size_t batch = 0;
};

/// The problem as a rule sees it, for every run of a bundle at once. Within a step, all queries for
/// one batch use the same draws. Under `batch = "full"` a mean is the exact expectation.
class Oracle {
 public:
  virtual ~Oracle() = default;

  /// The means of ∇ℓ(θ; z) and of ℓ(θ; z) over the batch.
  virtual void gradient(const Query& query, Array& mean) = 0;
  virtual void loss(const Query& query, PerRun& mean) = 0;

  /// The samples in a batch, and ∇ℓ(θ; z) on one of them. See Demands::sample_gradients.
  virtual std::size_t batch_size() const = 0;
  virtual void sample_gradient(const Query& query, std::size_t sample, Array& gradient) = 0;

  /// One sample z itself, and its loss. See Demands::samples.
  virtual void sample(const Query& query, std::size_t sample, Array& z, PerRun& loss) = 0;

  /// J(θ; θ′) and its gradient in θ, exactly. See Demands::expectation_every.
  virtual void expectation(const Query& query, Array& gradient, PerRun& risk) = 0;
};

}  // namespace perfsweep
