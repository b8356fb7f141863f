title: Two doses against placebo, with futility and a lag
type: continuous
more_is: worse
sd: 10
control: placebo
allocation: {placebo: 3, low_dose: 2, high_dose: 2}
looks: [140, 280, 420]
enrolment_rate: 20                      # a month
lag: 3                                  # months, so 60 participants await their outcome at each look
important: -4
prior: {centre: 0, sd: 5}
stop:
  benefit: [0.999, 0.995, 0.985]
  harm: 0.975
  predictive_futility: 0.05
scenarios:
  no_effect: {placebo: 25, low_dose: 25, high_dose: 25}
  high_dose_works: {placebo: 25, low_dose: 25, high_dose: 21}
  uncertain:                            # effects drawn from design priors, which gives the assurance
    placebo: 25
    low_dose: {effect: {centre: -1.5, sd: 2}}
    high_dose: {effect: {centre: -3, sd: 2}}
compare: [fixed, obrien_fleming]
simulations: 25000
