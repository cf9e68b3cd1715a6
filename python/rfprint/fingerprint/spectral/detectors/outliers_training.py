"""Fits scikit-learn's one-class detectors, and keeps only their numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import ensemble, neighbors, svm

from .autoencoder import Frames
from .outliers import IsolationForest, LocalOutlierFactor, OneClassSvm, References

NU, TREES, NEIGHBOURS = 0.1, 100, 20


def train_one_class_svm(frames: Frames) -> OneClassSvm:
    # One matrix product is many times faster than libsvm's own kernel.
    kernel = np.exp(-References(frames).squared_distances(frames) / frames.shape[1], dtype=float)
    fitted = svm.OneClassSVM(kernel="precomputed", nu=NU).fit(kernel)
    weights = np.maximum(fitted.dual_coef_[0] / fitted.dual_coef_.sum(), 1e-30)
    return OneClassSvm({"vectors": frames[fitted.support_], "weights": weights.astype(np.float32)})


def train_lof(frames: Frames) -> LocalOutlierFactor:
    count = min(NEIGHBOURS, len(frames) - 1)
    search = neighbors.NearestNeighbors(n_neighbors=count, algorithm="brute").fit(frames)
    distances, nearest = search.kneighbors()
    reach = np.maximum(distances[:, -1], 1e-10)  # Frames may be identical.
    density = 1 / np.maximum(distances, reach[nearest]).mean(axis=1)
    return LocalOutlierFactor(
        {
            "frames": frames,
            "reach": reach.astype(np.float32),
            "density": density.astype(np.float32),
            "neighbours": np.array([count], np.int32),
        }
    )


def train_isolation_forest(frames: Frames, seed: int) -> IsolationForest:
    fitted = ensemble.IsolationForest(n_estimators=TREES, random_state=seed).fit(frames)
    usual = TREES * float(_mean_path(fitted.max_samples_))
    trees = [estimator.tree_ for estimator in fitted.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    nodes = [_nodes(tree, root, usual) for tree, root in zip(trees, roots, strict=True)]
    feature, child, value = map(np.concatenate, zip(*nodes, strict=True))
    return IsolationForest(
        {
            "inputs": np.array([frames.shape[1]], np.int32),
            "feature": feature.astype(np.int32),
            "child": child.astype(np.int32),
            "value": value.astype(np.float32),
            "roots": roots.astype(np.int32),
        }
    )


def _nodes(tree: Any, root: int, usual: float) -> tuple[NDArray[Any], ...]:
    """Reordered so that each node's children are neighbours, as the kernel needs."""
    splits = tree.children_left != -1
    order = np.r_[0, np.c_[tree.children_left, tree.children_right][splits].ravel()]
    child = np.where(splits, root + 2 * splits.cumsum() - 1, -1)
    # scikit-learn goes left at or below a float64; the kernel, strictly below a float32.
    limit = tree.threshold.astype(np.float32)
    limit = np.where(limit <= tree.threshold, np.nextafter(limit, np.float32(np.inf)), limit)
    path = tree.compute_node_depths() - 1 + _mean_path(tree.n_node_samples)
    value = np.where(splits, limit, path / usual)
    return np.maximum(tree.feature, 0)[order], child[order], value[order]


def _mean_path(samples: ArrayLike) -> NDArray[np.floating]:
    """The mean depth of a failed search in a binary tree of that many samples."""
    count = np.asarray(samples, float)
    harmonic = np.log(np.maximum(count - 1, 1)) + np.euler_gamma
    return np.where(count > 2, 2 * harmonic - 2 * (count - 1) / count, count - 1)
