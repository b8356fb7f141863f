"""The reproducibility package: writing it, verifying it, and comparing two revisions of a study."""
