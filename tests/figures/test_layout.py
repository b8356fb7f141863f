"""Long names, ten priors and four arms, judged by where the renderer really puts each piece of text."""

from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg


def boxes(figure):
    figure.set_dpi(200)
    renderer, texts = FigureCanvasAgg(figure).get_renderer(), list(figure.texts)
    for axes in figure.axes:
        texts += [*axes.texts, *axes.get_xticklabels(), *axes.get_yticklabels()]
    return [(text.get_text(), text.get_window_extent(renderer).padded(-1)) for text in texts if text.get_text()]


def faults(figure):
    placed = boxes(figure)
    yield from (f"clipped: {text}" for text, box in placed if not all(figure.bbox.contains(*c) for c in box.corners()))
    yield from (f"overlap: {a} | {b}" for (a, first), (b, second) in combinations(placed, 2) if first.overlaps(second))
    yield from ("a cramped plot" for axes in figure.axes if axes.get_position().width < 0.2)
    if figure.get_figheight() > 9.8:
        yield f"taller than a page: {figure.get_figheight():.1f}"


def test_no_text_is_clipped_or_overlaps(awkward):
    found = [
        (job, name, fault) for job, own in awkward.items() for name, d in own.items() for fault in faults(d.figure)
    ]
    assert found == []


def test_every_kind_of_figure_is_among_those_judged(awkward):
    assert {name for own in awkward.values() for name in own} >= {
        *("data", "forest", "best_arm", "posterior", "exceedance", "visits", "subgroups", "groups"),
        *("missing_outcomes", "earlier_trials", "sensitivity", "bayes_factors", "absolute_effects"),
        *("predictive", "chains", "estimation", "kaplan_meier"),
    }
