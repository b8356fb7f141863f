type: distributions
title: Distributions as shapes
source: Bendtsen, J Med Internet Res 2018;20:e10873, figure 1
note: >-
  The paper gives the parameters of the normal and the Bernoulli. Those of the beta and the negative binomial are our
  own choices.
simulated: true
distributions:
  height: {shape: normal, mean: 165, sd: 4, label: Height in cm, ranges: {above: 160, below: 180}}
  share: {shape: beta, beta: [2, 5], label: A proportion}
  answer: {shape: bernoulli, probability: 0.6, label: "Has not smoked this week (1), or has (0)"}
  drinks: {shape: negative_binomial, mean: 8, sd: 5, label: Standard drinks in a week}
