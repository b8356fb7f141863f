title: Interferon gamma in chronic granulomatous disease
source: International CGD Cooperative Study Group, N Engl J Med 1991;324:509
note: Follow-up is in days, so rates are per day.
data: data/interferon.csv
id: id
recode: {treat: {0: placebo, 1: interferon}}
arm: {column: treat, control: placebo}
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
