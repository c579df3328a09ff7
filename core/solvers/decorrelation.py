"""A basis in which Newton's method can tell apart terms that nearly repeat each other.

A Hessian squares the design's condition number, so the difference between two nearly equal
timestamps is lost to rounding. Such a term is replaced by what the earlier terms leave of it,
which is the same model.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse

from core.base import Bools, Floats, Ints
from core.design.matrix import Chunk, Design
from core.solvers.objective import Scaling
from core.solvers.qr import Factor

_NEARLY_REPEATED = 1e-2  # The share of a term's spread that the earlier terms leave.


@dataclass(frozen=True)
class Decorrelated(Scaling):
    """θ's row for each of `terms` belongs to a residual. Passes need `rewritten` and `plain`."""

    terms: Ints
    residuals: Floats
    """A column of the design's coefficients for each, which gives it a mean square of 1."""

    @property
    def plain(self) -> Scaling:
        """The scaling of a rewritten design."""
        centre, factor = self.centre.copy(), self.factor.copy()
        centre[self.terms], factor[self.terms] = 0, 1
        return Scaling(centre, factor, self.intercept)

    def coefficients(self, theta: Floats) -> Floats:
        others = theta.copy()
        others[1 + self.terms] = 0
        return super().coefficients(others) + self.residuals @ theta[1 + self.terms]

    def theta(self, coefficients: Floats) -> Floats:
        rows = 1 + self.terms
        own = linalg.solve_triangular(self.residuals[rows], coefficients[rows])
        theta = super().theta(coefficients - self.residuals @ own)
        theta[rows] = own
        return theta

    def rewritten(self, chunk: Chunk) -> Chunk:
        """With the residuals in place of the terms."""
        design, values = chunk.design, chunk.design.times(self.residuals)
        dense, others = design.dense.copy(order="F"), design.sparse
        is_dense = self.terms < dense.shape[1]
        dense[:, self.terms[is_dense]] = values[:, is_dense]
        if len(places := self.terms[~is_dense] - dense.shape[1]):
            into = sparse.eye_array(others.shape[1], format="csr")[places]
            others = others - others @ into.T @ into + sparse.csr_array(values[:, ~is_dense]) @ into
        return replace(chunk, design=Design(dense, others))


def decorrelated(scaling: Scaling, factor: Factor, in_use: Bools) -> Scaling:
    """`scaling` itself, unless some term in use nearly repeats the earlier ones."""
    used = in_use[factor.kept]
    if not (factor.by_qr and used.any()):
        return scaling
    kept = factor.kept[used]
    triangle = linalg.qr(factor.triangle[:, used], mode="r")[0][: len(kept)]
    near = abs(triangle.diagonal()) < _NEARLY_REPEATED
    if not near.any():
        return scaling
    thetas = np.zeros((1 + len(in_use), near.sum()))
    thetas[1 + kept] = linalg.solve_triangular(triangle, np.eye(len(kept))[:, near])
    residuals = factor.scaling.coefficients(thetas)
    return Decorrelated(scaling.centre, scaling.factor, scaling.intercept, kept[near], residuals)
