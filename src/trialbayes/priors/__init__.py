"""Priors on a treatment effect. Every form resolves to one normal mixture on the link scale."""
