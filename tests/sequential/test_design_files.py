import json
import shutil

import pytest
from pypdf import PdfReader
from studies import CHECKOUT

from trialbayes.core.errors import UserError
from trialbayes.plan.current_run import CurrentRun
from trialbayes.study.load import load_study

DESIGN = """\
type: binary
event_is: bad
looks: [200, 400, 600, 800, 1000]
prior: flat
stop: {benefit: 0.975}
scenarios:
  no_effect: {control: 0.4, treatment: 0.4}
  hoped_for: {control: 0.4, treatment: 0.3}
simulations: 2000
"""
SURVIVAL = "type: survival\nparticipants: 1000\nenrolment_rate: 5"


def write(study, old="", new=""):
    assert old in DESIGN
    study.write("config/designs/plan.yaml", DESIGN.replace(old, new) if old else DESIGN + new)
    return study


def test_a_design_from_file_to_figures(study, agrees):
    write(study, new="title: $x_1$ at 50%\ncalibrate: no_effect\nsample_size: {scenario: hoped_for, power: 0.8}\n")
    study.run("tables", "figures")
    agrees(study.row("operating", design="plan", scenario="no_effect"), "p_success", 0.071)
    assert len(study.table("design_comparison")) == 2 * 5
    for name in ("operating", "operating_arms", "operating_looks", "design_power", "design_sample_size"):
        columns = set(study.table(name))
        simulated = {name for name in columns if name.startswith(("p_", "mean_")) and not name.endswith("_mcse")}
        assert simulated and {f"{name}_mcse" for name in simulated} <= columns
    summary = json.loads((study.root / "results/work/designs/plan/summary.json").read_text())
    assert any("That is above 2.5%" in finding for finding in summary["findings"])
    assert (
        summary["numbers"]["hoped_for.p_success"]["value"] == study.row("operating", scenario="hoped_for")["p_success"]
    )
    assert all(len(row) == len(table["header"]) for table in summary["display"] for row in table["rows"])
    assert {path.name for path in study.root.glob("results/figures/designs/plan/*.png")} == {
        "power.png",
        "stopping.png",
    }


def test_the_power_figure_marks_the_margin(study):
    design = "{type: binary, event_is: bad, looks: [200], margin: 1.8, stop: {non_inferiority: 0.975}, "
    study.write("config/designs/plan.yaml", design + "simulations: 1000, scenarios: {same: {control: 0.3, new: 0.3}}}")
    figure = study.build("figures").root / "results/figures/designs/plan/power.pdf"
    assert "margin 1.8" in PdfReader(figure).pages[0].extract_text()


def test_a_new_scenario_or_title_reruns_no_other(study):
    write(study).build()
    write(study, "simulations", "  harm: {control: 0.4, treatment: 0.5}\ntitle: New\nsimulations")
    stale = {(job.step.name, job.key) for job, _ in CurrentRun(study.root).ledger().stale}
    assert {key for step, key in stale if step in ("simulate_scenario", "power_curve")} == {"plan/harm"}


def test_a_good_event_mirrors_a_bad_one(study, agrees):
    bad = write(study).build().row("operating", scenario="hoped_for")
    assert write(study, "bad", "good").build().row("operating", scenario="hoped_for")["p_success"] < 0.01
    study.write("config/designs/plan.yaml", DESIGN.replace("bad", "good").replace("0.4", "0.6").replace("0.3", "0.7"))
    agrees(study.build().row("operating", scenario="hoped_for"), "p_success", bad["p_success"], slack=0.01)


def test_shared_priors_serve_the_analysis_and_the_design(study):
    study.write("config/config.yaml", "priors: {doubter: {centre: 1, log_sd: 0.2}}")
    study.write("config/designs/plan.yaml", DESIGN.replace("flat", "doubter").replace("0.3", "{effect: doubter}"))
    design = load_study(study.root).designs["plan"]
    assert design.prior.log_sd == design.scenarios["hoped_for"]["treatment"].effect.log_sd == 0.2


def test_the_examples_are_valid(study):
    shutil.copytree(CHECKOUT / "config/designs", study.root / "config/designs")
    assert {len(design.arms) for design in load_study(study.root).designs.values()} == {2, 3}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("event_is: bad", "more_is: worse", "event_is: bad"),
        ("400, 600", "600, 400", "running totals"),
        ("[200,", "[3,", "two in every arm"),
        ("0.975", "97.5", "benefit"),
        ("0.975", "[0.99, 0.975]", "2 thresholds for 5 looks"),
        ("benefit", "harm", "Say what success is"),
        ("0.975", "0.975, futility: 0.1", "needs `important`"),
        ("treatment: 0.3", "treatment: 30", "Write 40% as 0.4"),
        ("treatment: 0.3", "treatmnt: 0.3", "'treatmnt'"),
        ("treatment: 0.3", "treatment: {effect: flat}", "proper design prior"),
        ("treatment: 0.3", "treatment: {effect: -0.4}", "not its logarithm"),
        ("control: 0.4", "control: {effect: 1}", "its own true value"),
        ("control", "placebo", "Name the control arm"),
        ("prior: flat", "prior: {centre: 1, sd: 0.3}", "log_sd"),
        ("prior: flat", "prior: sceptical", "`important`"),
        ("type: binary", SURVIVAL, "a time, a risk or a hazard"),
        ("type: binary", "type: crossover", "out of scope"),
        ("2000", "1000000000", "simulations"),
        ("", "important: 1.2", "side of benefit"),
        ("", "hoped_for: 1.2", "side of benefit"),
        ("", "margin: {risk_difference: 0.05}", "cannot judge a risk difference"),
        ("", "important: {risk_difference: -0.05}", "cannot judge a risk difference"),
        ("treatment: 0.3", "treatment: {effect: {risk_difference: -0.1}}", "cannot judge a risk difference"),
        ("treatment: 0.3", "treatment: {effect: vague_risks}", "proper design prior"),
        ("", "lag: 28", "enrolment_rate"),
        ("", "sd: 3", "continuous"),
        ("", "allocation: {control: 2}", "Match them"),
        ("", "calibrate: hoped_for", "no type I error"),
        ("", "calibrate: no_efect", "Did you mean 'no_effect'"),
        ("", "sample_size: {scenario: no_effect, power: 0.9}", "no power"),
    ],
)
def test_mistakes_are_named(study, old, new, words):
    with pytest.raises(UserError) as error:
        load_study(write(study, old, new).root)
    assert words in str(error.value)
    assert "config/designs/plan.yaml" in str(error.value)
