"""What the figures say: the direction of benefit, the numbers, and what they must never show."""

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from scipy.stats import norm
from studies import counts

from trialbayes.core.files import read_json
from trialbayes.plan.whole import Plan

PUBLISHED = """
arm: {{control: placebo, treatment: drug}}
outcomes:
  result:
    type: estimate
    measure: {measure}
    {direction}
    estimate: {estimate}
    interval: {interval}
    level: 0.95
    thresholds: [{threshold}]
    priors: [flat]
"""
# Lappe's hazard ratio and HAP's difference. Both lie below no effect.
RATIO = {"measure": "hazard_ratio", "estimate": 0.7, "interval": [0.47, 1.02], "threshold": 0.8}
DIFFERENCE = {"measure": "mean_difference", "estimate": -7.57, "interval": [-10.27, -4.86], "threshold": -6}


def texts(drawing):
    return [" ".join(text.get_text().split()) for text in drawing.figure.texts]


def joined(drawings, name):
    return [text for own, drawing in drawings.items() if own.startswith(name) for text in texts(drawing)]


def area(collection, link):
    x, y = collection.get_paths()[0].vertices.T
    return abs(np.trapezoid(y - y.min(), link(x)))


@pytest.mark.parametrize(
    ("published", "direction", "lower_is_better"),
    [
        (RATIO, "event_is: bad", True),
        (RATIO, "event_is: good", False),
        (DIFFERENCE, "more_is: worse", True),
        (DIFFERENCE, "more_is: better", False),
    ],
)
def test_benefit_is_on_the_right_side(study, drawings_of, published, direction, lower_is_better):
    study.write("config/trials/trial.yaml", PUBLISHED.format(direction=direction, **published))
    drawn, ratio = drawings_of(study)["draw:result"], published is RATIO
    link, null = (np.log, 1) if ratio else (np.asarray, 0)
    posterior = norm(link(published["estimate"]), np.ptp(link(published["interval"])) / 3.92)
    favourable = posterior.cdf if lower_is_better else posterior.sf

    for name in ("forest", "posterior", "exceedance", "sensitivity"):
        figure = drawn[name].figure
        at_null = figure.axes[0].transData.transform((null, 1))[0]
        boxes = dict(zip(texts(drawn[name]), (text.get_window_extent() for text in figure.texts), strict=True))
        left, right = ("drug", "placebo") if lower_is_better else ("placebo", "drug")
        assert boxes[f"← favours {left}"].x1 < at_null < boxes[f"favours {right} →"].x0
        assert figure.axes[0].get_xscale() == ("log" if ratio else "linear")

    shaded = {shape.get_label(): area(shape, link) for shape in drawn["posterior"].figure.axes[0].collections}
    assert shaded["benefit"] / sum(shaded.values()) == pytest.approx(favourable(0), abs=0.002)
    (curve,) = (line for line in drawn["exceedance"].figure.axes[0].lines if line.get_label() == "flat")
    assert curve.get_ydata() == pytest.approx(favourable(link(curve.get_xdata())), abs=0.002)
    printed = f"{favourable(link(published['threshold'])):.1%}"
    side = "below" if lower_is_better else "above"
    assert printed in texts(drawn["exceedance"])
    assert f"{side} {published['threshold']}: {printed}".replace("-", "−") in " ".join(texts(drawn["posterior"]))


def test_a_withheld_fit_has_a_row_and_no_number(awkward):
    drawn = awkward["draw:separated"]
    for name in ("forest", "posterior", "exceedance"):
        words = texts(drawn[name])
        assert words[words.index("flat") + 1 :][:2] == ["withheld", "weak"]
    assert all("“weak”" in drawn[name].caption for name in ("chains", "predictive", "absolute_effects"))


def test_four_arms_have_six_contrasts_and_labels_stay_text(awkward):
    words = joined(awkward["draw:cost"], "forest")
    assert words.count("frequentist") == 6
    assert "<script>$x_1$ 50% #let" in joined(awkward["draw:cost"], "best_arm")


def test_every_figure_of_simulated_data_says_so(awkward):
    for drawing in (drawing for own in awkward.values() for drawing in own.values()):
        assert "SIMULATED DATA" in texts(drawing)
        assert drawing.caption.startswith("Simulated data.")


def test_independent_draws_are_not_drawn_as_chains(study, drawings_of):
    outcomes = {
        "large": counts(200, 800, 240, 800, priors=["weak"]),
        "separated": counts(0, 20, 5, 20, priors=["weak"]),
    }
    drawn = drawings_of(study.quickly().trial(outcomes))
    assert study.table("diagnostics").sampler.tolist() == ["laplace", "nuts"]
    assert ["chains" in drawn[f"draw:{name}"] for name in outcomes] == [False, True]


def test_crowded_priors_are_numbered_as_they_lie_and_events_are_whole(study, drawings_of):
    totals = {"c": {"events": 162, "exposure": 2222}, "t": {"events": 8, "exposure": 2214}}
    study.quickly().trial({"o": {"type": "count", "more_is": "worse", "counts": totals, "important": 0.7}})
    drawn = drawings_of(study)["draw:o"]
    labels = {text.get_text(): text.xy[0] for text in drawn["sensitivity"].figure.axes[0].texts}
    # The enthusiast, the sceptic and the pessimist, labelled beside the last.
    assert labels["3,2,4"] == pytest.approx(1 / 0.7)
    assert "8" in texts(drawn["predictive"])


def plotted(drawings):
    lines = [line for drawing in drawings.values() for axes in drawing.figure.axes for line in axes.lines]
    return np.concatenate([line.get_xydata().ravel() for line in lines])


@pytest.mark.parametrize(("outcome", "column"), [("cost", "cost"), ("death", "days")])
def test_participants_show_only_in_their_own_figures(awkward, participants, outcome, column):
    values = participants[column][participants.arm == participants.arm[0]].dropna().to_numpy()[:, None]
    assert np.isclose(values, plotted(awkward[f"draw_individuals:{outcome}"]), rtol=1e-12).any(axis=1).all()
    assert not np.isclose(values, plotted(awkward[f"draw:{outcome}"]), rtol=1e-12).any()


def test_rows_are_read_only_on_request(study):
    study.write("rows.csv", "arm,y\na,1\nb,2\n")
    trial = "data: rows.csv\narm: {column: arm, control: a}\n"
    trial += "outcomes: {y: {type: continuous, column: y, more_is: worse}}\n"
    for extra, expected in (
        ("", {"draw": False}),
        ("show_individuals: true", {"draw": False, "draw_individuals": True}),
    ):
        study.write("config/trials/trial.yaml", trial + extra)
        jobs = [job for job in Plan.of(study.root).jobs if "figures" in job.outputs]
        assert {job.step.name: "data" in job.inputs for job in jobs} == expected


def test_the_files_are_written_with_white_paper_and_real_text(study):
    study.write("config/trials/trial.yaml", PUBLISHED.format(direction="event_is: bad", **RATIO))
    folder = study.build("figures").root / "results/figures/trials/trial/result/primary"
    names = [entry["name"] for entry in read_json(folder / "captions.json")]
    assert names[:3] == ["forest", "posterior", "exceedance"]
    for name in names:
        with Image.open(folder / f"{name}.png") as image:
            assert image.width == 1440
            assert image.convert("RGB").getpixel((0, 0)) == (255, 255, 255)
    assert "0.70 (0.47 to 1.02)" in PdfReader(folder / "forest.pdf").pages[0].extract_text()
