type: proportion
title: Is the coin fair?
source: Bendtsen, J Med Internet Res 2018;20:e10873, figures 2 to 6
note: >-
  The paper describes its second and third priors in words. Their shapes here are our own choices, and no claim rests
  on them.
simulated: true
label: Probability of heads
events: 540
n: 1000
against: [0.5, 0.501]
priors:
  uniform: uniform
  probably_fair: {beta: [5, 5]}
  surely_biased: {beta: [750, 250]}
ranges: {above: 0.5}
check_with_stan: true
claims:
  estimate: 0.54 (0.509 to 0.571)
  se: 0.0158
  against_0.5.one_sided_p: 0.0057
  against_0.5.p_value: .0114
  against_0.501.p_value: .0136
  uniform.above_0.5: 99%
  stan.above_0.5: 99%
