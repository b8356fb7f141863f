"""Results in, documents out. Nothing here does any statistics."""
