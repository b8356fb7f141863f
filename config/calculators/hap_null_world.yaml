type: null_world
title: The HAP trial in a world with no effect
source: Green, "Statistical Inference", a chapter of his book on global health research
note: >-
  The size and the SD are those planned for the trial. The observed result is one of the chapter's own simulated trials,
  not the trial's result. The chapter samples a finite population with scores of 10 to 63, and here scores are normal.
simulated: true
label: Difference in BDI-II score
n: 500
lost: 0.15
design_effect: 1.28
sd: 10.7
observed: {treatment: 19.2, control: 23.0}
one_sided: below
simulations: 10000
claims:
  followed_up: 425
  effective_n: 332
  observed: -3.8
  rejected: 5%
  coverage: 95%
  percentile:
    published: 1%
    note: >-
      With the stated SD of 10.7 and 166 in each arm, the standard error is 1.17 and 0.06% of results lie below -3.8.
      The first percentile would need an SD near 14.9.
