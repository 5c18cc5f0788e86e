"""Quantities that are computed from displacement."""
