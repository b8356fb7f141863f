title: Vitamin D and calcium to prevent cancer in older women
source: Lappe et al., JAMA 2017;317:1234
arm: {control: placebo, treatment: supplements}
outcomes:
  time_to_cancer:
    title: Time to any cancer
    type: estimate
    event_is: bad
    measure: hazard_ratio
    estimate: 0.70
    interval: [0.47, 1.02]
    level: 0.95
    n: 2303
    priors: [flat, weak]
    claims:
      p_value: {published: 0.06, note: Worked back from the hazard ratio and its interval as they were rounded.}
  cancer:
    title: Any cancer within 4 years
    type: binary
    event_is: bad
    counts: {placebo: {events: 64, n: 1147}, supplements: {events: 45, n: 1156}}
    priors: [flat, weak]
    claims:
      p_value: 0.06
      risk_difference.estimate: {published: -1.69%, note: "The paper prints 1.69%, as placebo minus supplements."}
