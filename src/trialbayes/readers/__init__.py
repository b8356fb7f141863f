"""Files as people save them, into plain text and numbers."""
