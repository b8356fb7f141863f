"""What a reader needs in order to read the two approaches side by side."""

from collections.abc import Iterator

from trialbayes.report.cells import is_withheld, texts
from trialbayes.report.document import Block, Item, Paragraph, Span, Table, Text, strong
from trialbayes.report.results import Analysis, Part, Results

_CONTRASTS: list[list[Text]] = [
    [
        "The question",
        "How unusual would these data be if there were no effect?",
        "How probable is each effect, given these data?",
    ],
    ["Probability describes", "Results, over imagined repeats of the trial.", "What is known about the effect."],
    [
        "What goes in",
        "The data, a model and the plan for sampling and stopping.",
        "The data, the same model and a prior.",
    ],
    [
        "The interval",
        "A confidence interval (CI) comes from a method that captures the true effect in a stated share of trials.",
        "A credible interval (CrI) holds the effect with the stated probability, given the prior and the model.",
    ],
    [
        "The single number",
        "A P value: the chance of a result at least this extreme, were there no effect.",
        "The probability of benefit, or of any other range of effects that matters.",
    ],
    ["Earlier evidence", "Is weighed informally, afterwards.", "Enters through the prior, where it can be disputed."],
    [
        "Looking early",
        "Spends type I error, so the test must allow for it.",
        "Leaves the posterior as it is. Stopping on it still raises the type I error.",
    ],
    ["The usual misuse", "Reading a threshold for P as a verdict.", "Choosing the prior that gives the answer wanted."],
]
_CAUTIONS = {
    "A large P value is not evidence of no effect.": "Look at what the interval still allows. Only a narrow interval, "
    "or a high probability of no important difference, says that a treatment does little.",
    "A probable benefit may be a small one.": "The probability of any benefit counts the slightest gain. The "
    "probability of an important benefit is the one on which to act.",
    "Agreement is not confirmation.": "Under a flat prior, and with enough data, the two intervals nearly coincide, "
    "and the probability of benefit is close to one minus the one-sided P value. They read the same data twice.",
    "Disagreement between priors is a finding.": "Where a sceptic and an enthusiast end up together, the trial has "
    "settled the matter. Where they do not, it has not.",
    "Neither approach mends a flawed trial.": "Bias from lost participants, broken blinding or selective reporting "
    "passes into both.",
}
# In the order in which they are best met.
LESSONS = {
    "distributions": "Both approaches describe uncertainty by a distribution, in which area is probability.",
    "null_world": "A P value is a statement about a world in which the treatment does nothing. Building that world by "
    "simulation shows how often chance alone gives a result like the one seen.",
    "proportion": "One proportion is the simplest case in which both approaches can be followed from end to end. The "
    "posterior is the prior times the likelihood, rescaled, so it lies between the two and nearer the sharper one.",
    "two_approaches": "The same trial is read both ways. The intervals may look alike, but the first describes a "
    "procedure and the second the effect.",
    "diagnostic_test": "Clinicians already reason by Bayes' rule. What a test result means depends on how likely the "
    "disease was beforehand, and a trial's result is no different.",
    "post_study": "A significant result is a positive test of a hypothesis. How often it is right depends on the "
    "power, and on how plausible the hypothesis was.",
    "false_positive_report": "The chance that a significant finding is false is not its P value. For a long shot it "
    "can be high even when P is small.",
    "bayes_factor": "A Bayes factor compares how well two hypotheses predicted the data. Unlike a P value it can "
    "favour no effect, or show that the data cannot tell. It depends on the size of effect that was expected.",
}


def in_teaching_order(calculators: list[Part]) -> list[Part]:
    order = {kind: place for place, kind in enumerate(LESSONS)}
    return sorted(calculators, key=lambda part: order.get(part.about["type"], len(order)))


def primer(results: Results) -> Iterator[Block]:
    yield Paragraph(
        "Each outcome is analysed twice, on the same participants and the same measure. Both analyses start from the "
        "likelihood, which says how well each possible effect accounts for the data. The frequentist analysis stops "
        "there, and asks how its result would behave over many trials. The Bayesian one multiplies the likelihood by a "
        "prior, which says how plausible each effect was beforehand, and gives the posterior, which says how plausible "
        "each is now."
    )
    yield Table("The two approaches.", ["Topic", "Frequentist", "Bayesian"], [list(row) for row in _CONTRASTS])
    yield from _illustration(results)
    yield from (Item([strong(point), f" {reason}"]) for point, reason in _CAUTIONS.items())


def _illustration(results: Results) -> Iterator[Block]:
    """The real trial in which a verdict by P value and the probability of benefit part most."""

    def rows(analysis: Analysis) -> list[dict]:
        return [analysis.effect(analysis.contrasts[0], prior) for prior in ("frequentist", analysis.priors[0])]

    inconclusive = [
        (trial, analysis)
        for trial in results.trials
        for analysis in results.analyses_of(trial)
        if analysis.is_primary and not trial.about["simulated"] and not any(map(is_withheld, rows(analysis)))
        if analysis.margin is None
        if rows(analysis)[0]["p_value"] > 1 - analysis.facts["level"] and rows(analysis)[1]["p_benefit"] > 0.8
    ]
    if inconclusive:
        trial, analysis = max(inconclusive, key=lambda pair: rows(pair[1])[1]["p_benefit"])
        frequentist, bayesian = map(texts, rows(analysis))
        yield Paragraph(
            [
                "For an example, see ",
                Span(f"{trial.title}: {analysis.title}", anchor=analysis.anchor()),
                f". With {frequentist['p_value']} it would often be called negative. Yet under the prior "
                f"'{analysis.priors[0]}' the probability of benefit is {bayesian['p_benefit']}. Both are right: chance "
                "alone could give such data, and benefit is still more probable than harm.",
            ]
        )
