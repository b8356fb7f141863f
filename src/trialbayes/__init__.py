"""Reproducible frequentist and Bayesian re-analysis of randomised trials."""

__version__ = "0.1.0"
