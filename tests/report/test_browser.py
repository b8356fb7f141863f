"""The HTML report in headless Chromium."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import simulated
from playwright.sync_api import sync_playwright
from scipy.stats import norm

from trialbayes.evidence.likelihood import effect_likelihood
from trialbayes.priors.mixture import Mixture

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser(built):
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 360, "height": 740})
        seen = SimpleNamespace(tab=tab, requests=[], errors=[], address=(built.report / "report.html").as_uri())
        tab.on("request", lambda request: seen.requests.append(request.url))
        tab.on("console", lambda message: seen.errors.append(message.text))
        tab.on("pageerror", lambda error: seen.errors.append(error.message))
        yield seen


@pytest.fixture
def tab(browser):
    browser.tab.goto(browser.address)
    yield browser.tab
    assert not browser.errors
    assert {url for url in browser.requests if not url.startswith("data:")} == {browser.address}


def explorer(within, comparison, index=0):
    box = within.locator(".explorer", has_text=f"Try your own prior: {comparison}").nth(index)
    box.locator("summary").press("Enter")
    box.locator("svg .posterior").wait_for(state="attached")
    return box


def shown(box, name):
    return [float(value) for value in box.locator(f"[data-shows={name}]").get_attribute("data-value").split(",")]


@pytest.mark.parametrize(
    ("trial", "arm", "versus"), [("eolia", "ECMO", "ventilation"), ("three", "1", "0"), ("three", "2", "0")]
)
def test_each_named_prior_agrees_with_its_stan_fit(built, tab, trial, arm, versus):
    box = explorer(tab, f"{arm} against {versus}")
    of = {"trial": trial, "variant": "primary", "arm": arm, "versus": versus}
    priors = built.table("priors", **of)
    assert len(priors) > 1
    for prior in priors.itertuples():
        box.locator("select").select_option(label=prior.prior)
        for name, question in (("benefit", "benefit"), ("harm", "harm"), ("beyond", "important_benefit")):
            fitted = built.row("probabilities", **of, prior=prior.prior, question=question)["probability"]
            assert shown(box, name) == [pytest.approx(fitted, abs=0.01)]
        effect = built.row("effects", **of, prior=prior.prior, measure=prior.measure)
        limits = [effect[key] for key in ("estimate", "lower", "upper")]
        assert shown(box, "result") == pytest.approx(limits, abs=0.02 * (limits[2] - limits[1]))


@pytest.mark.parametrize("keys", [{}, {"measure": "risk_ratio"}])
@pytest.mark.parametrize("effects", [(-0.1, 1.5), (-0.1, 1.5, 0.4)])
def test_the_page_follows_the_python_that_it_copies(tab, keys, effects):
    rows = simulated.rows("binary", 80, effects=effects)
    model = simulated.outcome("binary", **keys).model(simulated.dataset(rows, adjusted=False))
    likelihood, xs = effect_likelihood(model)[0], np.linspace(-1, 1, 41)
    saved = {name: np.asarray(value).tolist() for name, value in vars(likelihood).items()}
    parts = [{"weight": 0.7, "mean": -0.4, "sd": 0.2}, {"weight": 0.3, "mean": 0, "sd": 2}]
    script = "([saved, parts, xs]) => xs.map(logLikelihoodUnder(saved, parts))"
    found = np.array(tab.evaluate(script, [saved, parts, xs.tolist()]))
    prior = Mixture.of([0.7, 0.3], [-0.4, 0], [0.2, 2])
    assert found - found[20] == pytest.approx(likelihood.log_likelihood(xs, prior), abs=1e-8)


def test_the_readers_prior_starts_from_weak_and_keeps_its_tails(readings, browser):
    tab = browser.tab.context.browser.new_page()
    tab.goto((readings.root / "results/report/report.html").as_uri())
    box = explorer(tab, "huge against")
    fitted = readings.row("effects", trial="huge", prior="weak", measure="odds_ratio")
    assert shown(box, "result") == pytest.approx([fitted[key] for key in ("estimate", "lower", "upper")], rel=0.01)
    box.locator("[name=width]").fill("0.9")
    assert shown(box, "result")[0] > 100
    box.locator("[name=shaped]").uncheck()
    weights = (np.log(624 / 39) / 3.92) ** -2, 0.9**-2
    assert shown(box, "result")[0] == pytest.approx(156 ** (weights[0] / sum(weights)), rel=0.005)


def test_with_a_margin_the_readers_prior_is_on_its_measure(readings, browser):
    tab = browser.tab.context.browser.new_page()
    tab.goto((readings.root / "results/report/report.html").as_uri())
    box = explorer(tab, "PCI against")
    assert box.locator("[name=threshold]").input_value() == "0.042"
    for prior in ("vague_risks", "sceptical"):
        box.locator("select").select_option(label=prior)
        fitted = readings.row("effects", trial="excel", prior=prior, measure="risk_difference")
        assert shown(box, "beyond") == [pytest.approx(fitted["p_non_inferior"], abs=0.01)]


def test_vague_risks_is_the_reports_own_where_control_is_smaller(readings, browser):
    tab = browser.tab.context.browser.new_page()
    tab.goto((readings.root / "results/report/report.html").as_uri())
    box = explorer(tab.locator("#trials > section", has=tab.locator("h3", has_text="typed")), "t against", -1)
    fitted = readings.row("effects", outcome="small", prior="vague_risks", measure="risk_difference")
    assert shown(box, "result") == pytest.approx([fitted[key] for key in ("estimate", "lower", "upper")], abs=0.003)
    assert box.locator("[data-shows=prior]").inner_text() == "flat: no limits"
    assert "Probability of non-inferiority" in box.inner_text()


def test_a_typed_prior_matches_the_closed_form(built, tab):
    box = explorer(tab, built.hostile[0], index=-1)
    for name, value in (("centre", "0.8"), ("width", "0.2"), ("threshold", "1.1")):
        box.locator(f"[name={name}]").fill(value)
    # log 1.27 with the SE of 0.99 to 1.63, and log 0.8 with an SD of 0.2.
    weights = (0.12720**-2, 0.2**-2)
    mean, sd = (0.23902 * weights[0] - 0.22314 * weights[1]) / sum(weights), sum(weights) ** -0.5
    assert shown(box, "benefit") + shown(box, "beyond") == pytest.approx(norm.cdf([0, 0.09531], mean, sd), abs=0.001)
    assert box.locator("select").input_value() == ""


def test_the_keyboard_moves_every_control(tab):
    box = explorer(tab, "ECMO against")
    box.locator("select").select_option(label="sceptical")
    box.locator("select").focus()
    for name in ("centre", "width", "threshold"):
        before = shown(box, "beyond")
        for key in ("Tab", "Tab", "PageUp"):
            tab.keyboard.press(key)
        assert tab.evaluate("document.activeElement.name") == f"{name}_slider"
        assert shown(box, "beyond") != before


@pytest.mark.parametrize(
    "typed", [{"width": "0"}, {"centre": "-1"}, {"centre": ""}, {"centre": "1e9", "width": "0.01"}]
)
def test_an_impossible_prior_gives_a_message_and_no_number(tab, typed):
    box = explorer(tab, "ECMO against")
    for name, value in typed.items():
        box.locator(f"[name={name}]").fill(value)
    assert box.locator(".warning").is_visible()
    assert set(box.locator("dd").all_text_contents()) == {"–"}


@pytest.mark.parametrize("width", [360, 1000, 1400])
def test_nothing_runs_off_the_page(tab, width):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    tab.locator(".explorer svg .posterior").last.wait_for(state="attached")
    spilling = """[document.documentElement, ...document.querySelectorAll('.scroll, .explorer')]
        .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.textContent.slice(0, 80))"""
    assert tab.evaluate(spilling) == []


def test_a_link_into_the_supplement_opens_it(tab):
    link = tab.locator("a", has_text="The supplement").first
    link.click()
    tab.locator(f"{link.get_attribute('href')} table").first.wait_for(state="visible", timeout=5000)
