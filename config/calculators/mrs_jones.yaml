type: diagnostic_test
title: Mrs Jones tests positive three times
source: "West, Bayesian analysis: a brief introduction (lecture slides)"
simulated: true
prevalence: 0.01
sensitivity: 0.9
specificity: 0.9
results: [positive, positive, positive]
claims:
  test_1.after: 8.3%
  test_2.after:
    published: 44.9%
    note: The exact value is 45.0%. Carrying the first result forward rounded, as 0.083, gives 44.9%.
  test_3.after: 88%
