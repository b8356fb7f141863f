title: Streptomycin for pulmonary tuberculosis
source: Medical Research Council, BMJ 1948;2:769
note: The rows were reconstructed from the paper, so the link between covariates and outcome may not be the original one.
data: data/streptomycin.csv
id: patient_id
arm: {column: arm, control: Control}
outcomes:
  radiology:
    title: Radiological change at six months
    type: ordinal
    column: radiologic_6m
    levels:
      - 1_Death
      - 2_Considerable_deterioration
      - 3_Moderate_deterioration
      - 4_No_change
      - 5_Moderate_improvement
      - 6_Considerable_improvement
    more_is: better
    factors: [baseline_condition, gender]
    important: 1.5
    priors: [weak, flat, sceptical, cochrane]
