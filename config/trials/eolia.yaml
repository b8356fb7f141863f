title: ECMO for severe ARDS (EOLIA)
source: Combes et al., N Engl J Med 2018;378:1965; priors from Goligher et al., JAMA 2018;320:2251
note: The paper printed a risk ratio of 0.76 (0.55 to 1.04). Its counts, which are analysed here, give 0.78.
arm: {control: ventilation, treatment: ECMO}
outcomes:
  death:
    title: Death by day 60
    type: binary
    event_is: bad
    measure: risk_ratio
    counts: {ventilation: {events: 57, n: 125}, ECMO: {events: 44, n: 124}}
    important: 0.8
    thresholds: [0.67, 0.8, 0.9]
    priors:
      minimal: {centre: 1, log_sd: 10, rationale: Leaves the answer to the trial alone.}
      strongly_enthusiastic: {centre: 0.67, log_sd: 0.25, rationale: As if 100 patients had shown a third fewer deaths.}
      moderately_enthusiastic: {centre: 0.78, log_sd: 0.15, rationale: As if 264 patients had shown 22% fewer deaths.}
      sceptical: {centre: 1, log_sd: 0.24, rationale: As if 100 patients had shown no difference.}
      strongly_sceptical: {centre: 1, log_sd: 0.15, rationale: As if 264 patients had shown no difference.}
