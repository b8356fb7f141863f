title: Periodontal treatment in pregnancy (OPT)
source: Michalowicz et al., N Engl J Med 2006;355:1885
data: data/periodontal.csv
id: PID
recode: {Group: {C: control, T: treatment}}
arm: {column: Group, control: control}
show_individuals: true
outcomes:
  pocket_depth:
    title: Mean pocket depth (mm)
    type: continuous
    visits: {columns: [V3.PD.avg, V5.PD.avg]}
    more_is: worse
    covariates: [BL.PD.avg]
    factors: [Clinic]
    priors: [weak, flat]
    variants:
      imputed:
        title: Mean pocket depth at the last visit (mm)
        visits: null
        column: V5.PD.avg
        missing_outcomes: impute
        imputation: {auxiliary: [V3.PD.avg]}
        priors: [weak]
  birthweight:
    title: Birthweight (g)
    type: continuous
    column: Birthweight
    more_is: better
    covariates: [Age]
    site: Clinic
    important: 100
    priors: [weak, sceptical, enthusiastic]
