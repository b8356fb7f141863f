type: bayes_factor
title: "4Weeks2Freedom: no effect, or no evidence?"
source: Brown et al., Nicotine Tob Res 2016;18:1093, the example trial in West's slides
note: >-
  Quit attempts after a documentary film, against no intervention. The paper prints a Bayes factor of 0.20, but its
  alternative could not be confirmed. The two here are our own choices, so that figure is not claimed.
measure: odds_ratio
estimate: 0.99
interval: [0.81, 1.21]
level: 0.95
alternatives:
  large_effect: {shape: half_normal, expected: 1.5}
  small_effect: {shape: half_normal, expected: 1.1}
