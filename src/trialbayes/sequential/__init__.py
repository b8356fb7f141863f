"""Stopping rules, and the simulation of trials that follow them."""
