title: Interferon gamma in chronic granulomatous disease
source: International CGD Cooperative Study Group, N Engl J Med 1991;324:509
note: Arm 0 is placebo and arm 1 is interferon. Follow-up is in days.
data: data/interferon.csv
id: id
arm: {column: treat, control: 0}
outcomes:
  infections:
    title: Serious infections
    type: count
    column: infections
    exposure: futime
    more_is: worse
    covariates: [age]
    factors: [inherit]
    important: 0.7
    priors: [weak, flat, sceptical]
