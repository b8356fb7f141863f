"""One module for each outcome type: its keys, its checks, its likelihood and its absolute effects."""
