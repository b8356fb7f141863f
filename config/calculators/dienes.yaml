type: bayes_factor
title: A Bayes factor from a mean and its standard error
source: Dienes, Front Psychol 2014;5:781, as given in the vignette of the R package bayesplay
note: West's slides point to Dienes's calculator. This is one of its worked examples.
measure: mean_difference
estimate: 5
se: 10
alternatives:
  up_to_20: {shape: uniform, between: [0, 20]}
claims:
  up_to_20.bf10: 0.89
