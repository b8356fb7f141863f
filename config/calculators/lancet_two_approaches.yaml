type: two_approaches
title: Frequentist and Bayesian reasoning about one trial
source: Goligher, Heath and Harhay, Lancet 2024;404:1067, figure 2
simulated: true
trial: lancet_example
outcome: mortality
