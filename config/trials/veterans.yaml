title: Chemotherapy for inoperable lung cancer (Veterans Administration)
source: Kalbfleisch and Prentice, The Statistical Analysis of Failure Time Data, 1980
note: Times are in days.
data: data/veterans.csv
recode: {trt: {1: standard, 2: test}}
arm: {column: trt, control: standard}
outcomes:
  death:
    title: Death
    type: survival
    time: time
    column: status
    event: 1
    event_is: bad
    horizon: 365
    covariates: [karno, age]
    factors: [celltype]
    important: 0.75
    priors: [weak, flat, sceptical]
