type: post_study
title: How often is a significant finding true?
source: An essay on post-study probability in medicine, which applies Ioannidis, PLoS Med 2005;2:e124
note: >-
  The priors, powers and biases are the essay's own assumptions, not measurements. The two cases with a prior of 5% are
  ours: they show where its figures for the BEAM trial come from, and no claim rests on them.
alpha: 0.05
power: 0.9
cases:
  elvis: {prior: 0.01}
  cigarettes: {prior: 0.99}
  elvis_repeated: {prior: 0.01, studies: 5}
  elvis_biased: {prior: 0.01, bias: 0.3}
  elvis_repeated_biased: {prior: 0.01, studies: 5, bias: 0.3}
  cigarettes_underpowered: {prior: 0.99, power: 0.3}
  prayer: {prior: 0.01, power: 0.5}
  prayer_biased: {prior: 0.01, power: 0.5, bias: 0.5}
  beam: {prior: 0.10, alpha: 0.0491, power: 0.4, studies: 5}
  beam_alone: {prior: 0.10, alpha: 0.0491, power: 0.4}
  beam_biased: {prior: 0.10, alpha: 0.0491, power: 0.4, studies: 5, bias: 0.4}
  beam_at_5: {prior: 0.05, alpha: 0.0491, power: 0.4, studies: 5}
  beam_alone_at_5: {prior: 0.05, alpha: 0.0491, power: 0.4}
  tocolytic: {prior: 0.01, studies: 17}
claims:
  cigarettes.ppv: 99.94%
  cigarettes.npv: 8.76%
  cigarettes.false_negative: 91.24%
  cigarettes_underpowered.false_negative:
    published: 98.65%
    note: The essay calls this the chance of a type II error. It is 1 minus the negative predictive value.
  elvis.ppv: 15.38%
  elvis.npv: 99.89%
  elvis_biased.ppv: 2.73%
  elvis_repeated.ppv: 4.27%
  elvis_repeated_biased.ppv:
    published: <1%
    note: >-
      The essay gives no bias here, so its earlier 0.3 is used. No bias could do it: while power exceeds alpha, a
      significant result cannot take the probability below the prior of 1%.
  prayer.ppv: 9.17%
  prayer_biased.ppv: 1.42%
  beam.ppv:
    published: 17.91%
    note: The printed value needs a prior of 5%, not the stated 10%. See the case beam_at_5.
  beam_alone.npv:
    published: 96.79%
    note: The printed value needs a prior of 5%, not the stated 10%. See the case beam_alone_at_5.
  beam_biased.ppv:
    published: 3%
    note: >-
      A significant result cannot take the probability below the prior, whether that is 10% or 5%. The figure may be 1
      minus the printed negative predictive value, which is 3.21%.
  tocolytic.ppv:
    published: 1.71%
    note: The 17 studies are the 16 earlier trials and the new one. The essay gives no power, and 80% gives the same.
