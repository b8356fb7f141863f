"""Summaries in, drawings out. No statistics happen here."""
