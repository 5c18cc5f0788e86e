"""Displacement from a pair of I/Q frames."""

from .methods import METHODS, Estimate, Estimator, estimate, model_sha256, prepare

__all__ = ["METHODS", "Estimate", "Estimator", "estimate", "model_sha256", "prepare"]
