"""From a study to its jobs. The Snakefile asks this package for everything that it needs to know."""
