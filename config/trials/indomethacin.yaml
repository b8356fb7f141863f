title: Rectal indomethacin after ERCP
source: Elmunzer et al., N Engl J Med 2012;366:1414
data: data/indomethacin.csv
id: id
recode:
  rx: {0_placebo: placebo, 1_indomethacin: indomethacin}
  sod: {0_no: no sphincter dysfunction, 1_yes: sphincter dysfunction}
arm: {column: rx, control: placebo}
outcomes:
  pancreatitis:
    title: Pancreatitis
    type: binary
    column: outcome
    event: 1_yes
    event_is: bad
    covariates: [risk, age]
    factors: [gender]
    site: site
    subgroups: [sod]
    important: 0.8
    priors: [weak, flat, sceptical, enthusiastic, pessimistic]
    variants:
      unadjusted: {covariates: [], factors: [], site: null, subgroups: [], priors: [weak]}
