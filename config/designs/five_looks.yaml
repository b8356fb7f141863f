title: Five looks at a binary outcome
note: >-
  Looking leaves the posterior as it is, but stopping on it raises the type I error. This design shows by how much,
  which threshold mends it, and what that costs in participants.
type: binary
event_is: bad
looks: [200, 400, 600, 800, 1000]       # participants with an outcome, over all arms
prior: flat
stop: {benefit: 0.975}
scenarios:
  no_effect: {control: 0.4, treatment: 0.4}
  hoped_for: {control: 0.4, treatment: 0.3}
calibrate: no_effect                    # to a one-sided type I error of 2.5%
sample_size: {scenario: hoped_for, power: 0.9}
simulations: 70000
