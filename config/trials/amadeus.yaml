title: AMADEUS-3, text messages to help students drink less
source: The AMADEUS-3 trial, as re-analysed by Bendtsen, J Med Internet Res 2018;20:e10873
unconfirmed: The rate ratio and its interval could not be checked against the publication.
note: >-
  Bendtsen's four probabilities came from participant rows, which are not public, and two decimals are too coarse to
  rebuild them exactly.
arm: {control: website, treatment: text_messages}
outcomes:
  weekly_drinks:
    title: Standard drinks in a week
    type: estimate
    more_is: worse
    measure: rate_ratio
    estimate: 0.99
    interval: [0.90, 1.09]
    level: 0.95
    n: 816
    thresholds: [0.9, 1, 1.1]
    priors: [flat, weak]
    claims:
      below_0.9: 3.3%
      between_0.9_and_1: 55.4%
      between_1_and_1.1: 39.6%
      above_1.1: 1.8%
