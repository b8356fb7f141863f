"""The methods, written from what ran."""

from collections.abc import Iterator
from typing import Any

from trialbayes.core.formatting import format_exact, format_level
from trialbayes.core.prose import joined, quoted, with_article
from trialbayes.core.request import library_version
from trialbayes.core.scale import MEASURE_NAMES
from trialbayes.families.model import SUBGROUP_SCALE
from trialbayes.report.cells import cell, texts
from trialbayes.report.document import Block, Item, Paragraph, Span, strong
from trialbayes.report.results import Analysis, Results, distinct, matching
from trialbayes.report.wording import against, counted, sentence
from trialbayes.sampling.diagnostics import PARETO_LIMIT, RHAT_LIMIT

COMPUTATION = "computation"
_LIBRARIES = {"NumPy": "numpy", "SciPy": "scipy", "Matplotlib": "matplotlib"}
_FOR_STAN = {"CmdStanPy": "cmdstanpy", "ArviZ (arviz-stats)": "arviz-stats"}
_SAMPLERS = {
    "laplace": "Stan's Laplace approximation, corrected by Pareto-smoothed importance sampling, stratified on the "
    "effect and resampled",
    "nuts": "Stan's No-U-Turn sampler (NUTS)",
}
_MISSING = {
    "leave_out": "They were left out, which assumes that, given the model's terms, they are like those who remain.",
    "best_case": "Each was given the outcome that most favours the treatment, as the best case.",
    "worst_case": "Each was given the outcome that least favours the treatment, as the worst case.",
}
_RULES = {
    "weak": "the default weak prior",
    "at_margin": "the default for a margin, on which it is centred",
    "cochrane": "from the effects in Cochrane reviews (van Zwet et al., NEJM Evid 2024)",
}
_SPIEGELHALTER = ("sceptical", "enthusiastic", "pessimistic")
_BASES = {"margin": "the margin", "hoped_for": "the effect hoped for", "important": "the important effect"}


def analysis_methods(analysis: Analysis, results: Results) -> Iterator[Block]:
    def part(heading: str, sentences: Iterator[str]) -> Paragraph:
        return Paragraph([strong(f"{heading}. "), " ".join(filter(None, sentences))])

    yield part("Model", _model(analysis))
    yield part("Priors", _about_priors(analysis))
    yield from (Item([strong(analysis.label(prior)), f": {_prior(analysis, prior)}"]) for prior in analysis.priors)
    if nuisance := analysis.facts["nuisance_priors"]:
        yield part("Other priors", iter(nuisance))
    yield part("Missing data", _missing(analysis))
    if analysis.rows("subgroups"):
        yield part("Subgroups", _subgroups(analysis))
    computed = f"{' '.join(_sampling(analysis))} {_software(results, [analysis])} "
    yield Paragraph([strong("Computation. "), computed, Span("More on computation", anchor=COMPUTATION), "."])


def _model(analysis: Analysis) -> Iterator[str]:
    facts, outcome, scale = analysis.facts, analysis.outcome, analysis.scale
    source = " from the totals of each arm" * ("counts" in outcome or "summaries" in outcome)
    size = f", on {counted(facts['n'], 'participant')}{source}" if facts["n"] else ""
    yield f"The {scale.name} against '{analysis.arms[0]}' was estimated by {with_article(facts['model'])}{size}."
    if where := analysis.about["where"]:
        yield f"Rows were kept where {joined(_condition(*each) for each in where)}."
    if visits := distinct(analysis.rows("visits"), "visit"):
        yield f"Visits had an unstructured covariance, and the effect is that at the last, '{visits[-1]}'."
    if facts["adjusted_for"]:
        yield f"It was adjusted for {joined(facts['adjusted_for'])}."
    if facts["n_groups"]:
        yield f"Each of {counted(facts['n_groups'], facts['grouping'])} had its own, normally distributed, intercept."
    if outcome.get("exposure"):
        yield f"The logarithm of '{outcome['exposure']}' was an offset."
    if outcome.get("event"):
        yield f"The event was a value of {quoted(outcome['event'], 'or')} in '{outcome['column']}'."
    yield f"Benefit is {with_article(scale.name)} {scale.benefit_side}."
    tested = analysis.rows("effects", prior="frequentist", status="ok")
    for method in distinct(tested, "method"):
        measures = distinct(matching(tested, method=method), "measure")
        yield f"Frequentist method for the {joined(MEASURE_NAMES[measure] for measure in measures)}: {method}."
    if degrees := [row["df"] for row in matching(tested, measure=scale.measure) if row.get("df") is not None]:
        listed = joined(dict.fromkeys(format_exact(round(df, 1)) for df in degrees))
        yield f"The interval of the {scale.name} is from a t distribution with {listed} degrees of freedom."
    if facts.get("adjusted") and analysis.rows("arms"):
        clusters = ", and over the distribution of clusters" * (facts["grouping"] == "cluster")
        yield f"Each arm's estimate, and any absolute effect, is averaged over the participants analysed{clusters}."
    if len(analysis.arms) > 2:
        yield "No interval or P value is adjusted for the number of comparisons."
    yield from facts["notes"]


def _condition(column: str, kept: dict[str, Any] | list[str] | None) -> str:
    if kept is None:
        return f"'{column}' is among those chosen in the trial file"
    if isinstance(kept, list):
        return f"'{column}' is {quoted(kept, 'or')}"
    limits = [f"{side} {format_exact(kept[side])}" for side in ("above", "below") if kept.get(side) is not None]
    excluded = [f"not {quoted(kept['not'], 'or')}"] if kept.get("not") else []
    return f"'{column}' is {joined(limits + excluded)}"


def _about_priors(analysis: Analysis) -> Iterator[str]:
    scale = analysis.scale
    on_risks = [prior for prior in analysis.priors if analysis.prior_scale(prior) != scale]
    if on_risks:
        yield (
            f"Under {quoted(on_risks)}, each arm's risk has a "
            f"{'beta prior, as above' if analysis.lead != scale else 'uniform prior'}. These replace the prior on the "
            "overall risk, and any further belief is about the risk difference."
        )
    if len(on_risks) < len(analysis.priors):
        yield f"Each {'other ' * bool(on_risks)}prior is on the {'logarithm of the ' * scale.is_ratio}{scale.name}."
    if len(analysis.priors) > 1:
        yield "The first below is the primary one."
    if len(analysis.arms) > 2:
        yield (
            "The arms are exchangeable: each treatment's contrast with control has the prior, and any two such "
            "contrasts are correlated by a half."
        )
        between = analysis.contrasts[len(analysis.with_control)]
        if "centre" in (row := analysis.row("priors", **between, prior=analysis.priors[0])):
            yield (
                f"For a contrast between two treatments, such as {against(between)}, the prior is therefore centred on "
                f"no difference: under '{row['prior']}' its central 95% is {cell(row, 'interval')}."
            )


def _prior(analysis: Analysis, name: str) -> str:
    written, scale = analysis.outcome["priors"][name], analysis.prior_scale(name)
    row, mixture = analysis.row("priors", prior=name), analysis.saved["curves"]["priors"].get(name)
    width = "log SD" if scale.is_ratio else "SD"
    if not mixture:
        words = "flat, with every effect alike" if scale == analysis.scale else "those priors on the risks alone"
    elif len(mixture["weights"]) == 1:
        words = "normal, with centre {centre} and {} {sd} (central 95% {interval})".format(width, **texts(row))
    else:
        parts = (
            texts({"measure": scale.measure, "probability": weight, "centre": float(scale.from_link(mean)), "sd": sd})
            for weight, mean, sd in zip(mixture["weights"], mixture["means"], mixture["sds"], strict=True)
        )
        listed = "; ".join("{probability} with centre {centre} and {} {sd}".format(width, **part) for part in parts)
        words = f"a mixture of normals ({listed}), whose central 95% is {cell(row, 'interval')}"
    source = f"Source: {sentence(row['source'])}" if row["source"] else ""
    origin = _origin(written, analysis.outcome)
    return " ".join(filter(None, (f"{', '.join([words, *origin])}.", sentence(row["rationale"]), source)))


def _rule(rule: str, outcome: dict[str, Any]) -> str:
    if rule in _RULES:
        return _RULES[rule]
    if rule in _SPIEGELHALTER:
        basis = next(words for key, words in _BASES.items() if outcome.get(key) is not None)
        return f"by Spiegelhalter's rule, from {basis}"
    return "by the rules of Zampieri et al. (Am J Respir Crit Care Med 2021)"


def _origin(written: dict[str, Any], outcome: dict[str, Any]) -> Iterator[str]:
    if written.get("rule") not in (None, "", "flat", "vague_risks"):
        yield _rule(written["rule"], outcome)
    if written.get("worth"):
        yield f"set to be worth {format_exact(written['worth'])} participants"
    if written.get("trials"):
        spread = written["heterogeneity"]
        between = (
            f"a half-normal prior with scale {format_exact(spread['half_normal'])}"
            if spread.get("half_normal")
            else f"Turner's prior for {spread['turner'].replace('_', ' ')}"
        )
        yield f"as predicted for a new trial by {counted(len(written['trials']), 'earlier trial')}"
        yield f"with {between} on the SD between them"
        if any(trial.get("treatment") for trial in written["trials"].values()):
            yield "and with the exact likelihood of those given as counts"
        if written.get("weight"):
            yield f"keeping {format_level(written['weight'])} of their information"
        if written.get("robust"):
            yield f"with a weight of {format_level(written['robust'])} on a vague component"


def _missing(analysis: Analysis) -> Iterator[str]:
    def total(stage: str) -> int:
        return sum(row["n"] for row in analysis.rows("flow", stage=stage))

    outcome, missing = analysis.outcome, total("missing_outcome")
    if not analysis.rows("flow", stage="missing_outcome"):
        yield "The figures given do not say how many were randomised, or how many outcomes were missing."
        return
    randomised, excluded, incomplete = map(total, ("randomised", "excluded", "missing_covariate"))
    if excluded:
        yield f"Of {randomised:,} randomised, {excluded:,} were then excluded by the rows chosen for this outcome."
    if incomplete:
        yield f"A missing covariate left out {counted(incomplete, 'participant')}."
    if not randomised:
        population = "the participants in the rows chosen"
    elif excluded or incomplete:
        population = f"the {randomised - excluded - incomplete:,} who remained"
    else:
        population = f"{randomised:,} randomised"
    when = " at the last visit" * bool(outcome.get("visits"))
    if not missing:
        yield f"No outcome was missing{when} for any of {population}."
    else:
        yield f"The outcome was missing{when} for {missing:,} of {population}."
    if outcome.get("visits"):
        yield "Anyone with at least one visit was analysed, and their other visits taken as missing at random."
        if total("no_visit"):
            yield f"The {counted(total('no_visit'), 'participant')} with no visit at all could not be analysed."
    elif missing:
        yield _handling_of_missing(analysis)
    yield from map(sentence, analysis.saved["clean"]["notes"])


def _handling_of_missing(analysis: Analysis) -> str:
    outcome, imputations = analysis.outcome, analysis.facts["imputations"]
    if not imputations:
        return _MISSING[outcome.get("missing_outcomes", "leave_out")]
    auxiliary = outcome.get("imputation", {}).get("auxiliary")
    return (
        f"It was imputed {imputations} times within each arm, as missing at random given the model's terms"
        f"{f' and {joined(auxiliary)}' if auxiliary else ''}. Frequentist results were pooled by Rubin's "
        "rules. The priors met the known outcomes alone, weighted to give each arm its pooled level and variance."
    )


def _subgroups(analysis: Analysis) -> Iterator[str]:
    yield (
        f"The effect was estimated within each level of {joined(distinct(analysis.rows('subgroups'), 'subgroup'))}, "
        "one column at a time, among participants whose outcome is known. Shrunken effects vary normally about a "
        "common one, which has the primary prior. Their SD has a half-normal prior with scale "
        + format_exact(SUBGROUP_SCALE)
        + ("." if analysis.scale.is_ratio else ", in pooled SDs of the outcome.")
    )
    raw = analysis.rows("subgroups", prior="frequentist", status="ok")
    for method in distinct(raw, "method"):
        yield f"Frequentist method for {joined(distinct(matching(raw, method=method), 'subgroup'))}: {method}."
    if analysis.facts["n_groups"]:
        yield f"The SD between {analysis.facts['grouping']}s was held at its overall estimate."


def _sampling(analysis: Analysis) -> Iterator[str]:
    if analysis.outcome["type"] == "estimate":
        yield "Each posterior came from a closed form or from quadrature, so nothing was sampled."
    passed = analysis.rows("diagnostics", status="ok")
    for sampler in distinct(passed, "sampler"):
        priors = distinct([row for row in passed if row["sampler"] == sampler], "prior")
        yield f"Under {quoted(priors)}, the posterior was drawn by {_SAMPLERS[sampler]}."
    for sampler in distinct(analysis.rows("subgroup_diagnostics", status="ok"), "sampler"):
        yield f"Shrunken subgroup effects were drawn by {_SAMPLERS[sampler]}."
    if withheld := analysis.facts["withheld"]:
        yield f"The result under {quoted(withheld)} was withheld."


def _stan_versions(analyses: list[Analysis]) -> list[str]:
    return sorted({analysis.facts["cmdstan"] for analysis in analyses} - {None})


def _software(results: Results, analyses: list[Analysis], in_full: bool = False) -> str:
    programs = [f"trialbayes {results.settings['version']}", *(f"CmdStan {v}" for v in _stan_versions(analyses))]
    libraries = (_FOR_STAN if _stan_versions(analyses) else {}) | _LIBRARIES if in_full else {}
    programs += [f"{name} {library_version(distribution)}" for name, distribution in libraries.items()]
    return f"The software was {joined(programs)}, and the seed {results.settings['seed']}."


def common_methods(results: Results) -> Iterator[Block]:
    sampling = results.settings["sampling"]
    yield Paragraph(
        f"{_software(results, results.analyses, in_full=True)} Every random number follows from that seed and the name "
        "of its task."
    )
    if _stan_versions(results.analyses):
        first = (
            f"Where it could be, a posterior was first tried by {_SAMPLERS['laplace']}. Where that did not pass, and "
            "for hierarchical models, separated data and mixture priors at odds with the data, it was drawn by "
            f"{_SAMPLERS['nuts']}. A NUTS fit with a Pareto k was drawn "
            "under a flat prior, and reweighted to its own. A Laplace fit has no chains, and so no R-hat. Its ESS "
            "is that of its importance weights."
        )
        yield Paragraph(
            first if sampling["sampler"] == "auto" else f"Every posterior was drawn by {_SAMPLERS['nuts']}."
        )
        yield Paragraph(
            f"A fit passed only with R-hat under {RHAT_LIMIT} and no divergent transition where it was drawn by NUTS, "
            f"Pareto k under {PARETO_LIMIT} where it was reweighted, and "
            "for each treatment effect an effective sample size (ESS) of "
            f"{sampling['ess_bulk']:,} in the bulk and {sampling['ess_tail']:,} in the tails."
            f" NUTS had up to {counted(sampling['retries'] + 1, 'attempt')}, with more care each time. A fit that "
            "still failed is withheld, and no number from it is reported."
        )
        yield Paragraph(
            "Bayes factors, tipping points and the reader's own prior rest on the trial's likelihood for the effect, "
            "with all else integrated out by Laplace's method. They are withheld where it does not reproduce the "
            "sampled posterior."
        )
    yield Paragraph(
        "An estimate's digits follow its standard error, and no probability is rounded to certainty. The last digit of "
        "a sampled number can move with the seed. The unrounded values and their Monte Carlo errors are in the "
        "workbook, tables.xlsx."
    )
