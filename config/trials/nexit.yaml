title: NEXit, text messages to help students stop smoking
source: Müssener et al., JAMA Intern Med 2016, as re-analysed by Bendtsen, J Med Internet Res 2018;20:e10873
unconfirmed: The numbers who had stopped smoking could not be checked against the publication.
note: >-
  The numbers analysed are as published, and the counts for prolonged abstinence agree with the published 26% and 15%.
  Participant rows are not public.
arm: {control: control, treatment: text_messages}
outcomes:
  prolonged_abstinence:
    title: Prolonged abstinence for 8 weeks
    type: binary
    event_is: good
    counts:
      control: {events: 105, n: 719, randomised: 763}
      text_messages: {events: 203, n: 783, randomised: 827}
    thresholds: [1.5, 2, 2.5]
    priors: [flat, weak]
    claims:
      n: 1502
      benefit: ">99%"
      above_1.5: ">50%"
      above_2: ">50%"
      above_2.5: 7.05%
  point_prevalence:
    title: No cigarette in the past 4 weeks
    type: binary
    event_is: good
    counts:
      control: {events: 102, n: 719, randomised: 763}
      text_messages: {events: 161, n: 783, randomised: 827}
    thresholds: [1.5, 2, 2.5]
    priors: [flat, weak]
    claims:
      benefit: ">99%"
      above_1.5: ">50%"
