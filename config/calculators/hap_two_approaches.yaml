type: two_approaches
title: HAP's confidence interval and its credible interval
source: Green, "Statistical Inference", a chapter of his book on global health research
note: Green used the participant rows. This uses the published estimate, under a flat prior.
trial: hap
outcome: depression
