type: false_positive_report
title: The false-positive report probability of one odds ratio
source: Wacholder et al., J Natl Cancer Inst 2004;96:434, with the example's inputs from the R package gap
measure: odds_ratio
estimate: 1.316
interval: [1.08, 1.60]
level: 0.95
effects: [1.2, 1.5, 2.0]
priors: [0.25, 0.1, 0.01, 0.001]
