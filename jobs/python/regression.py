import numpy as np
from numpy.random import Generator

import perfsweep
from perfsweep import Value

Sample = tuple[Value, Value]


class Regression(perfsweep.Problem):
    """Linear regression whose outcome rises with the deployed model's mean weight."""

    dimension: int = 20
    sigma: float = 1.0

    @property
    def truth(self) -> Value:
        return np.linspace(-1, 1, self.dimension)

    def start(self, rng: Generator) -> Value:
        return np.zeros(self.dimension)

    def sample(self, deployed: Value, epsilon: float, rng: Generator) -> Sample:
        x = rng.normal(size=self.dimension)
        return x, self.truth @ x + epsilon * deployed.mean() + self.sigma * rng.normal()

    def loss(self, theta: Value, z: Sample) -> Value:
        x, y = z
        return 0.5 * (y - theta @ x) ** 2

    def risk(self, theta: Value, deployed: Value, epsilon: float) -> Value:
        shift = epsilon * deployed.mean()
        return 0.5 * (np.sum((theta - self.truth) ** 2) + shift**2 + self.sigma**2)

    def stable_point(self, epsilon: float) -> Value:
        return self.truth
