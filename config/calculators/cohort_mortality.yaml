type: proportion
title: Thirty deaths among 100 patients
source: Goligher, Heath and Harhay, Lancet 2024;404:1067, figure 1
note: The review calls its beta prior non-informative and prints no result, so both usual readings are given.
simulated: true
label: Mortality at one year
events: 30
n: 100
priors: {uniform: uniform, jeffreys: jeffreys}
ranges: {above: 0.25, below: 0.35}
