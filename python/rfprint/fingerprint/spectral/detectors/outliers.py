"""Scores frames with a stored One-Class SVM, Isolation Forest or local outlier factor."""

import numpy as np

from ...._kernels import Forest
from ....core.model_file import Arrays, checked_array
from .autoencoder import Frames

MOST_REFERENCES, MOST_TREES = 4096, 1000


class References:
    """Stored frames, and the squared distance from other frames to each."""

    def __init__(self, frames: Frames) -> None:
        if len(frames) > MOST_REFERENCES:
            raise ValueError(f"it holds over {MOST_REFERENCES} reference frames")
        self.frames = frames
        self._norms = np.einsum("ij,ij->i", frames, frames)

    def squared_distances(self, frames: Frames) -> Frames:
        distances = (-2 * frames) @ self.frames.T
        distances += self._norms
        distances += np.einsum("ij,ij->i", frames, frames)[:, None]
        return np.maximum(distances, 0, out=distances)


class OneClassSvm:
    """The kernel is exp(-squared distance / bands), and `weights` sum to 1."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._vectors = References(checked_array(arrays, "vectors", np.float32, None, None))
        count, self.inputs = self._vectors.frames.shape
        self._weights = _positive(arrays, "weights", count)

    def errors(self, frames: Frames) -> Frames:
        """Minus the log of the kernel sum. The sum itself is zero for every distant frame."""
        exponents = self._vectors.squared_distances(frames) / np.float32(self.inputs)
        nearest = exponents.min(axis=1)
        return nearest - np.log(np.exp(nearest[:, None] - exponents) @ self._weights)


class IsolationForest:
    """A leaf's `value` is its path length, as a share of the usual total over all trees."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.inputs = int(checked_array(arrays, "inputs", np.int32, 1)[0])
        feature = checked_array(arrays, "feature", np.int32, None)
        child = checked_array(arrays, "child", np.int32, len(feature))
        value = checked_array(arrays, "value", np.float32, len(feature))
        roots = checked_array(arrays, "roots", np.int32, None)
        if len(roots) > MOST_TREES:
            raise ValueError(f"it holds over {MOST_TREES} trees")
        self._forest = Forest(feature, child, value, roots, self.inputs, 1)

    def errors(self, frames: Frames) -> Frames:
        return np.exp2(-self._forest.margins(frames)[:, 0])


class LocalOutlierFactor:
    """Each of `frames` has a `density`, and a `reach` to its farthest neighbour."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._known = References(checked_array(arrays, "frames", np.float32, None, None))
        count, self.inputs = self._known.frames.shape
        self._reach, self._density = (_positive(arrays, key, count) for key in ("reach", "density"))
        self._neighbours = int(checked_array(arrays, "neighbours", np.int32, 1)[0])
        if not 1 <= self._neighbours <= count:
            raise ValueError("it asks for more neighbours than it holds, or for none")

    def errors(self, frames: Frames) -> Frames:
        squares = self._known.squared_distances(frames)
        nearest = np.argpartition(squares, self._neighbours - 1, axis=1)[:, : self._neighbours]
        distances = np.sqrt(np.take_along_axis(squares, nearest, axis=1))
        reach = np.maximum(distances, self._reach[nearest]).mean(axis=1)
        return reach * self._density[nearest].mean(axis=1)


def _positive(arrays: Arrays, name: str, count: int) -> Frames:
    values = checked_array(arrays, name, np.float32, count)
    if not (values > 0).all():
        raise ValueError(f"its array {name} must be positive")
    return values
