title: Chemotherapy for inoperable lung cancer (Veterans Administration)
source: Kalbfleisch and Prentice, The Statistical Analysis of Failure Time Data, 1980
note: Arm 1 is the standard treatment and arm 2 the test treatment. Times are in days.
data: data/veterans.csv
arm: {column: trt, control: 1}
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
