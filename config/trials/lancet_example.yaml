title: A hypothetical trial of 280 patients
source: Goligher, Heath and Harhay, Lancet 2024;404:1067, figure 2
note: >-
  The review gives mortality of 29% and 38% and an odds ratio of 0.66, but no counts. These are the only counts that
  fit all three, so the claims show that the three are consistent and no more. The smallest important effect and the
  priors are our own choices.
simulated: true
arm: {control: control, treatment: intervention}
outcomes:
  mortality:
    title: Death
    type: binary
    event_is: bad
    counts: {control: {events: 53, n: 140}, intervention: {events: 40, n: 140}}
    important: 0.8
    priors: [weak, sceptical, enthusiastic, flat]
    claims:
      estimate: 0.66
      intervention.risk.estimate: 29%
      control.risk.estimate: 38%
