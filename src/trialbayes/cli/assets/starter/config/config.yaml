# yaml-language-server: $schema=schemas/config.json
# What all the trials of this study share. Every key has a default, and README.md in this folder lists them all.

title: Bayesian re-analysis
# authors: [A. Author, B. Author]

seed: 1         # every random number follows from this
level: 0.95     # of every interval

# Priors that any outcome may use by name:
# priors:
#   doubter: {centre: 1, log_sd: 0.355}
