"""Shared code of the estimators: validation, encodings, folds, calibration and Numba kernels."""
