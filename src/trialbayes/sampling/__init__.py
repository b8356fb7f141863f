"""Posterior draws from Stan, and the gate that they must pass."""
