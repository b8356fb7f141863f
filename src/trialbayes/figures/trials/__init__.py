"""The figures of one trial outcome."""
