"""The terminal, the report, the figures and the named numbers give one true reading of each result."""

import re

import lxml.html
import numpy as np
import pytest
from pypdf import PdfReader
from scipy.stats import beta

from trialbayes.core.files import read_json
from trialbayes.plan.closing import closing_lines

INTERVAL = re.compile(r"(\S+) \((\S+) to (\S+)\)")


def words(element):
    return " ".join(element.text_content().split())


class Reader:
    def __init__(self, study):
        self.root = study.root
        self.page = lxml.html.fromstring((self.root / "results/report/report.html").read_text(encoding="utf-8"))
        self.summary = self.page.get_element_by_id("summary")
        self.terminal = closing_lines(self.root, set())
        self.names = {n: e["text"] for n, e in read_json(self.root / "results/report/numbers.json")["numbers"].items()}

    def section(self, trial):
        (found,) = self.page.xpath(f"//*[@id='trials']/section[h3='{trial}']")
        return found

    def main_table(self, trial, outcome=0):
        """By analysis, and then by heading."""
        tables = [t for t in self.section(trial).iter("table") if words(t).startswith("Analysis")]
        header, _, *rows = ([words(cell) for cell in row] for row in tables[outcome].iter("tr"))
        return {row[0]: dict(zip(header[1:], row[1:], strict=True)) for row in rows}

    def printed(self, trial, outcome="o"):
        (block,) = (block for block in self.terminal.split("\n\n") if block.strip().startswith(f"{trial}, {outcome}:"))
        return block.strip()

    def figure(self, trial, name, outcome="o"):
        path = self.root / f"results/figures/trials/{trial}/{outcome}/primary/{name}.pdf"
        return " ".join(PdfReader(path).pages[0].extract_text().split())


@pytest.fixture(scope="module")
def reader(readings):
    return Reader(readings)


@pytest.mark.parametrize(
    ("trial", "outcome", "start", "decimals"),
    [
        ("vaccine", "o", "t.risk_ratio", 3),
        ("excel", "o", "PCI.risk_difference", 2),
        ("gaps", "imputed", "arm_1.mean_difference", 2),
    ],
)
def test_a_result_has_the_same_digits_everywhere(reader, trial, outcome, start, decimals):
    for name, row in reader.main_table(trial, int(outcome == "imputed")).items():
        text = next(iter(row.values()))
        assert {len(part.strip("%").partition(".")[2]) for part in INTERVAL.fullmatch(text).groups()} == {decimals}
        assert reader.names[f"{trial}.{outcome}.{start}.{name.lower()}.result"] == text
        assert text in reader.printed(trial, outcome)
        assert text in reader.figure(trial, "forest", outcome)


def test_a_rare_event_has_a_risk(reader):
    assert "8/17,411 (0.046%)" in words(reader.section("vaccine"))
    assert reader.names["vaccine.o.t.risk.frequentist.estimate"] == "0.046%"


def test_a_p_value_stands_beside_its_own_measure(readings, reader):
    table = reader.main_table("colon")
    assert [heading.partition(" (")[0] for heading in table["weak"]] == [
        *("Hazard ratio", "P value", "Any benefit", "Any harm", "Difference in restricted mean survival by time 1,826")
    ]
    row = readings.row("effects", trial="colon", prior="weak", measure="rmst_difference")
    assert reader.names["colon.o.Lev_plus_5FU.rmst_difference.weak.estimate"] == f"{row['estimate']:.1f}"


def test_everything_leads_with_non_inferiority(readings, reader):
    # Under Beta(2, 2), each arm's risk is a beta variable.
    control = beta(137, 824).ppf((np.arange(2000) + 0.5) / 2000)
    chance = reader.names["excel.o.PCI.risk_difference.vague_risks.p_non_inferior"]
    assert float(chance[:-1]) == pytest.approx(100 * beta(139, 813).cdf(control + 0.042).mean(), abs=0.5)
    p_value = reader.names["excel.o.PCI.risk_difference.frequentist.non_inferiority_p"]
    tested = readings.row("effects", trial="excel", prior="frequentist", measure="risk_difference")
    assert float(p_value[2:]) == pytest.approx(tested["non_inferiority_p"], abs=0.0005)

    (in_summary,) = (words(row) for row in reader.summary.iter("tr") if "4.2%" in words(row))
    for text in (reader.printed("excel"), in_summary, reader.figure("excel", "forest")):
        assert all(part in text for part in ("margin 4.2%", p_value, chance))
        assert "odds ratio" not in text.lower()
    heading = "Non-inferiority (risk difference, margin 4.2%)"
    assert list(reader.main_table("excel")["vague_risks"].items())[1] == (heading, chance)
    finding = reader.names["excel.o.PCI.finding"]
    assert finding.startswith("For PCI against CABG, non-inferiority is shown at the margin, a risk difference of 4.2 ")
    assert "Across all 3 priors, the probability of non-inferiority on the risk difference runs from" in finding


def test_no_figure_converts_a_margin_or_an_important_effect(reader):
    for name in ("forest", "posterior", "exceedance", "sensitivity"):
        assert set(re.findall(r"margin (\d\S*)", reader.figure("excel", name))) <= {"4.2%"}
        assert set(re.findall(r"important ([−\d]\S*)", reader.figure("shock", name))) <= {"−2%"}


@pytest.mark.parametrize("outcome", ["cure", "failure"])
def test_an_interval_that_just_crosses_the_margin_shows_no_non_inferiority(reader, outcome):
    finding = reader.names[f"near.{outcome}.t.finding"]
    assert "non-inferiority is not shown" in finding
    assert "does not exclude harm beyond the non-inferiority margin" in finding


def test_a_replay_with_a_margin_follows_non_inferiority(readings, reader):
    text = words(reader.section("near"))
    assert "The risk difference with its 95% credible interval (A) and the probability of non-inferiority (B)" in text
    last = readings.row("replay", trial="near", look=2)
    # Under Beta(2, 2), the difference of Beta(7, 97) and Beta(3, 101).
    control = beta(3, 101).ppf((np.arange(2000) + 0.5) / 2000)
    for column, share in (("estimate", 0.5), ("lower", 0.025), ("upper", 0.975)):
        below = beta(7, 97).cdf(control + last[f"risk_difference_{column}"]).mean()
        assert below == pytest.approx(share, abs=0.015)
    assert f"the risk difference is {last['risk_difference_estimate']:.2%}" in text
    for name in ("posteriors", "timeline"):
        drawn = PdfReader(reader.root / f"results/figures/replays/near/failure/primary/{name}.pdf").pages[0]
        assert all(part in drawn.extract_text() for part in ("margin 10%", "Risk difference", "non-inferiority"))


def test_each_probability_follows_and_names_its_measure(reader):
    assert list(reader.main_table("crossing")["weak"]) == [
        *("Hazard ratio (95% interval)", "P value", "Any benefit (hazard ratio)", "Any harm (hazard ratio)"),
        *("Risk difference by time 12 (95% interval)", "Important benefit (risk difference)"),
        *("No important difference (risk difference)", "Important harm (risk difference)"),
    ]
    finding = reader.names["crossing.o.arm_1.finding"]
    assert "on the hazard ratio the probability of any benefit is" in finding
    assert "Importance is judged on the risk difference" in finding
    assert f"important harm {reader.names['crossing.o.arm_1.risk_difference.weak.p_important_harm']}" in finding
    assert "on the risk difference the probability of non-inferiority" in reader.names["crossing.margin.arm_1.finding"]
    drawn = reader.figure("crossing", "posterior", "margin")
    assert all(name in drawn for name in ("non-inferior, risk difference:", "benefit, hazard ratio:"))


def test_crossing_curves_are_told_in_the_finding_and_the_terminal(reader):
    for text in (reader.names["crossing.o.arm_1.finding"], reader.printed("crossing")):
        assert re.search(r"opposite ways: the hazard ratio, .* side of 1, but .*restricted mean.* that of 0\.", text)
        assert "proportional hazards" in text
    assert words(reader.summary).count("Measures disagree: the hazard ratio and an absolute effect") == 2
    assert "opposite" not in reader.names["colon.o.Lev_plus_5FU.finding"] + reader.printed("colon")


def test_check_reads_back_the_important_effect(readings):
    assert "An important benefit is any risk difference by time 12 below −5%." in readings.command("check").stdout


def test_a_verdict_gives_its_threshold_and_the_interval_that_was_published(reader):
    finding = reader.names["typed.o.t.finding"]
    assert re.search(r"not shown at the margin.*threshold \.025", finding)
    assert "published 90% interval of the hazard ratio, 0.85 to 1.30, which excludes the margin" in finding


def test_the_methods_and_notes_say_what_was_done(reader):
    text = words(reader.section("typed"))
    assert "A rate is per unit of exposure." in text
    assert "Beta(1.6, 1.6) in 'c' and Beta(2.8, 2.8) in 't'" in text
    assert not re.search("Zampieri|n = –|every pair of risks|`", text)
    assert re.search(r"Dispersion ?not judged", words(reader.page))
    assert re.search(r"a t distribution with [\d.]+ degrees of freedom", words(reader.section("gaps")))


def test_the_visit_is_named(reader):
    for text in (reader.names["gaps.visits.arm_1.finding"], reader.printed("gaps", "visits"), words(reader.summary)):
        assert "mean difference at 'late'" in text


def test_the_terminal_shows_variants_and_designs(built):
    terminal = closing_lines(built.root, set())
    assert "three, score, variant unadjusted: mean difference, 1 v 0" in terminal
    assert f"no_effect  type I error {built.row('operating')['p_success']:.1%}" in terminal


def test_one_withheld_measure_is_not_a_withheld_analysis(reader):
    assert "near, nothing, frequentist, risk ratio is withheld." in reader.terminal
    assert "Withheld: 'frequentist' on the odds ratio and 'frequentist' on the risk ratio." in words(
        reader.section("near")
    )


def test_priors_that_outweigh_the_trial_are_marked_and_set_no_range(reader):
    finding = reader.names["shock.o.t.finding"]
    assert "both priors that do not outweigh the trial" in finding
    assert "('pessimistic')" not in finding
    assert "hoped_for" not in finding
    assert "give hoped_for." in words(reader.section("shock"))
    assert "give `hoped_for`." in reader.terminal
    for text in (reader.printed("shock"), reader.figure("shock", "forest"), " ".join(reader.main_table("shock"))):
        assert text.count("(outweighs the trial)") == 3


def test_a_derived_p_value_says_so(reader):
    assert reader.names["lappe.o.t.hazard_ratio.frequentist.p_value"].endswith(" (derived)")
    assert reader.names["huge.o.claim.p_value.rebuilt"].endswith(" (derived)")
    for text in (reader.printed("lappe"), reader.figure("lappe", "forest"), reader.names["lappe.o.t.finding"]):
        assert re.search(r"P=\.\d+,? \(?derived", text)
    assert words(reader.summary).count("(derived)") == 3
    assert "derived" not in reader.printed("vaccine")


def test_a_posterior_under_earlier_trials_is_this_trials_effect(reader):
    assert "this trial's hazard ratio is" in reader.names["lappe.o.t.finding"]
    for text in (reader.printed("lappe"), reader.figure("lappe", "forest"), words(reader.summary)):
        assert "earlier (this trial's effect)" in text


def test_the_summary_tells_of_conflict_and_of_unconfirmed_inputs(reader):
    items = [words(item) for item in reader.summary.iter("li")]
    assert "Unconfirmed inputs: excel. The counts are from memory." in items
    assert [item for item in items if item.startswith("Conflict") and "'doubter', in vaccine" in item]


def test_an_absent_bayes_factor_has_a_reason_and_a_remedy(reader):
    remedy = "Add one to `priors`, such as {centre: 1, log_sd: 0.355}"
    (line,) = (line for line in reader.terminal.splitlines() if remedy in line)
    assert "huge, o" in line
    assert "vaccine" not in line
    assert remedy.replace("`", "") in words(reader.section("huge"))
    assert "no Bayes factor" not in words(reader.section("vaccine"))


def test_totals_say_nothing_of_the_randomised(reader):
    text = words(reader.section("vaccine"))
    assert "Analysed" in text
    assert not re.search("Randomised|Outcome missing|No outcome was missing", text)


def test_the_methods_count_the_excluded_and_the_missing_visits(reader):
    text = words(reader.section("gaps"))
    assert text.count("Of 60 randomised, 6 were then excluded") == 2
    assert "The outcome was missing at the last visit for 14 of the 54 who remained." in text
    assert "4 participants with no visit at all" in text


def test_a_laplace_fit_shows_no_r_hat(readings, reader):
    assert readings.row("diagnostics", trial="shock", prior="weak")["sampler"] == "laplace"
    assert "shock.o.diagnostics.weak.rhat" not in reader.names
    assert "shock.o.diagnostics.weak.pareto_k" in reader.names
