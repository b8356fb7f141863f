"""The map of error rates: how often intervals hold the truth, and non-inferiority is claimed, in awkward trials."""
