title: A simulated trial
source: Simulated by data/simulated_sequential.py, after Goligher, Heath and Harhay, Lancet 2024;404:1067, figure 3
note: The true risks of death are 0.4 under control and 0.3 under the intervention. No participant is real.
simulated: true
data: data/simulated_sequential.csv
id: id
arm: {column: arm, control: control}
outcomes:
  death:
    title: death by day 28
    type: binary
    column: died
    event: "yes"
    event_is: bad
    priors:
      neutral: {centre: 1, worth: 50, rationale: "No effect, with the weight of 50 participants."}
    replay:
      enrolled: enrolled
      follow_up: 28                     # days
      looks: [50, 100, 200, 300, 400, 500, 600, 700, 800, 900]
      stop: {benefit: 0.995}
