"""A study folder's configuration as frozen models."""
