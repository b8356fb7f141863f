title: Frequentist and Bayesian re-analysis of published trials
seed: 2018
manuscript: manuscript/eolia.md
