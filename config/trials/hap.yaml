title: The Healthy Activity Program for depression
source: Patel et al., Lancet 2017;389:176
note: >-
  The claimed 87% is from Green's re-analysis of the participant rows, which are not public. It is rebuilt here from
  the published estimate, from that estimate as Green rounds it, and from each arm's mean and SD. Of 495 randomised, 2
  were then excluded and 5% were lost to follow-up.
arm: {control: usual_care, treatment: programme}
outcomes:
  depression:
    title: Depression score (BDI-II) at 3 months, adjusted
    type: estimate
    more_is: worse
    measure: mean_difference
    estimate: -7.57
    interval: [-10.27, -4.86]
    level: 0.95
    n: 493
    thresholds: -6
    priors: [flat]
    claims: {below_-6: 87%, p_value: <0.0001}
    variants:
      rounded:
        estimate: -7.6
        interval: [-10.3, -4.9]
        claims: {below_-6: 87%}
  depression_unadjusted:
    title: Depression score (BDI-II) at 3 months, as observed
    type: continuous
    more_is: worse
    summaries: {usual_care: {n: 236, mean: 27.52, sd: 13.26}, programme: {n: 230, mean: 19.99, sd: 15.70}}
    thresholds: -6
    priors: [weak, flat]
    claims: {flat.below_-6: 87%}
