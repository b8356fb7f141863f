"""One simulated study that is as awkward to draw as a user could make it."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from studies import StudyFolder

from trialbayes.core.request import Request
from trialbayes.families.dataset import Dataset
from trialbayes.figures.trials.gallery import trial_drawings
from trialbayes.figures.trials.individuals import individual_drawings
from trialbayes.figures.trials.results import Results
from trialbayes.plan.whole import Plan
from trialbayes.steps import curves

ARMS = [
    "Usual care, as the participant's own general practitioner thought best",
    "<script>$x_1$ 50% #let",
    "WWWWWWWWWWWWMMMMMMMMMMMMWWWWWWWWWWWW",
    "Counselling by telephone, with a booklet and twelve text messages",
]

ROWS = f"""
title: {"A trial whose title goes on for a good deal longer than any journal would allow, " * 2}and then some
simulated: true
show_individuals: true
data: rows.csv
arm: {{column: arm, control: "{ARMS[0]}"}}
outcomes:
  cost:
    title: The whole cost of care in the year after randomisation, in a currency of small units
    type: continuous
    column: cost
    more_is: worse
    important: -20000
    margin: 20000
    missing_outcomes: impute
    imputation: {{imputations: 2, shifts: [-100000, 0, 100000]}}
    priors: [weak]
  score:
    type: continuous
    more_is: better
    visits: {{columns: [score_at_the_first_visit, score_at_the_second_visit, score_at_the_third_visit]}}
    where: {{arm: ["{ARMS[0]}", "{ARMS[3]}"]}}
    priors: [weak]
  death:
    type: survival
    time: days
    column: died
    event: 1
    event_is: bad
    horizon: 300
    site: site
    subgroups: [region_in_which_the_participant_lived]
    where: {{arm: ["{ARMS[0]}", "{ARMS[2]}"]}}
    priors: [weak]
"""

TOTALS = f"""
simulated: true
arm: {{control: "{ARMS[0]}", treatment: "{ARMS[3]}"}}
outcomes:
  separated:
    type: binary
    event_is: bad
    counts: {{"{ARMS[0]}": {{events: 5, n: 20}}, "{ARMS[3]}": {{events: 0, n: 20}}}}
    priors: [flat, weak]
  priors:
    type: estimate
    measure: odds_ratio
    event_is: bad
    estimate: 1.27
    interval: [0.99, 1.63]
    level: 0.95
    control_risk: 0.49
    important: 0.66
    margin: {{risk_difference: 0.05}}
    thresholds: [0.67, 0.68, 0.9, 1.1, 4]
    priors:
      nine: zampieri
      what the three earlier trials would have led a reasonable person to expect:
        heterogeneity: {{half_normal: 0.5}}
        trials:
          The first trial by the same investigators: {{estimate: 0.8, interval: [0.5, 1.3], level: 0.95}}
          B: {{treatment: {{events: 0, n: 50}}, control: {{events: 3, n: 34}}}}
"""


def draw_all(study):
    """The drawings of every job, by `step:outcome` and then by name, left unsaved so that tests can look inside."""
    study.build("tables")
    with contextlib.chdir(study.root):
        plan, drawn = Plan.of(study.root), {}
        for job in plan.jobs:
            request = Request.load(job.request, 1)
            if job.step.name == "curves":
                curves.run(request)
            elif job.step.name in ("draw", "draw_individuals"):
                results = Results.load(request.settings, request.inputs)
                rows = request.inputs.get("data")
                drawings = individual_drawings(results, Dataset.load(rows)) if rows else trial_drawings(results)
                drawn[f"{job.step.name}:{job.key.split('/')[1]}"] = {drawing.name: drawing for drawing in drawings}
    return drawn


@pytest.fixture(scope="session")
def drawings_of():
    return draw_all


@pytest.fixture(scope="session")
def participants():
    rng, n = np.random.default_rng(1), 160
    rows = pd.DataFrame({"arm": np.resize(ARMS, n), "site": np.arange(n) // 20, "died": rng.binomial(1, 0.7, n)})
    rows["cost"] = np.where(rng.random(n) < 0.1, np.nan, rng.normal(2e6, 3e5, n))
    rows["days"] = rng.exponential(400, n)
    rows["region_in_which_the_participant_lived"] = rng.choice(["The far north and all of its islands", "South"], n)
    for visit in ("first", "second", "third"):
        rows[f"score_at_the_{visit}_visit"] = rng.normal(0.002, 0.0005, n)
    return rows


@pytest.fixture(scope="session")
def awkward_study(tmp_path_factory, participants):
    study = StudyFolder(tmp_path_factory.mktemp("awkward"))
    participants.to_csv(study.root / "rows.csv", index=False)
    study.write("config/config.yaml", "sampling: {ess_bulk: 1000, ess_tail: 500}")
    study.write("config/trials/rows.yaml", ROWS)
    study.write("config/trials/totals.yaml", TOTALS)
    return study


@pytest.fixture(scope="session")
def awkward(awkward_study):
    return draw_all(awkward_study)
