"""Fitting a small depth estimator, to rendered worlds or to a recording."""
