"""What every layer shares: errors, the effect scale, digests, files and number formats."""
