title: Frequentist and Bayesian re-analysis of published trials
seed: 2018
manuscript: manuscript/eolia.md

# Defined here so that each trial that names one also gets its rationale.
priors:
  flat: {rule: flat, rationale: "A reference, which shows what the data say alone."}
  weak: {rule: weak, rationale: Favours neither arm and doubts only effects far larger than trials find.}
  sceptical: {rule: sceptical, rationale: Stands for a reader who doubts that the effect is large enough to matter.}
  enthusiastic: {rule: enthusiastic, rationale: Stands for a reader who expects an effect that matters.}
  pessimistic: {rule: pessimistic, rationale: Stands for a reader who expects harm of the same size.}
  cochrane: {rule: cochrane, rationale: Treats the trial as one among the many in the Cochrane database.}
