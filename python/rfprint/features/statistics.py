"""The path under which the manual gives the features' names."""

from ..classifier.statistics import FEATURE_SETS

__all__ = ["FEATURE_SETS"]
