"""Every cell of the map, in jobs of a minute or two. Sizes are control v treatment."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, product

from error_map.published import PublishedCell
from error_map.rates import Rate
from error_map.scenario import Scenario
from error_map.simulated import Cell
from error_map.tables import TableCell

# The simulated trials of a cell with an `effort` of 1. Raise it for a longer run.
TRIALS = 1000

_RATIOS = (0.25, 0.5, 1, 2, 4)
_ALL_RISKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99)
# Larger trials have too many likely tables at middling risks, and are simulated there.
_TABLE_JOBS = (
    ((15, 15), _ALL_RISKS),
    ((15, 45), _ALL_RISKS),
    ((45, 15), _ALL_RISKS),
    ((100, 100), (0.001, 0.01, 0.05)),
    ((100, 100), (0.95, 0.99)),
    ((100, 300), (0.001, 0.01, 0.99)),
    ((300, 100), (0.001, 0.01, 0.99)),
    ((1000, 1000), (0.001,)),
    ((333, 1000), (0.001,)),
    ((1000, 333), (0.001,)),
)


def _margins(sizes: tuple[int, int], risk: float) -> Iterable[tuple[str, float]]:
    """A common event is taken for a good one, so its ratios lie below no effect. Differences lie on both sides."""
    difference = 0.1 if max(sizes) < 100 else 0.05 if max(sizes) < 1000 else 0.005
    yield from (("risk_difference", round(share * difference, 4)) for share in (1, 0.6, -0.6, -1))
    yield from (("risk_ratio", ratio) for ratio in ((1.3, 2) if risk < 0.5 else (1 - difference,)))
    yield from (("odds_ratio", ratio) for ratio in ((2, 2.5, 3) if risk < 0.5 else (0.5, 0.4)))


def _table_cells(sizes: tuple[int, int], risks: tuple[float, ...]) -> Iterable[TableCell]:
    small = max(sizes) < 100
    for risk in risks:
        cells = [TableCell(sizes, risk, "odds_ratio", ratio) for ratio in _RATIOS]
        cells += [TableCell(sizes, risk, "risk_ratio", ratio) for ratio in _RATIOS if small or risk < 0.5 or ratio == 1]
        cells += [TableCell(sizes, risk, measure, margin, is_margin=True) for measure, margin in _margins(sizes, risk)]
        yield from (cell for cell in cells if 0 < cell.treated < 1)


def _published_cells() -> Iterable[PublishedCell]:
    """An SE of 0.8 is that of a log odds ratio with 15 an arm."""
    for measure, (truth, se) in product(("odds_ratio", "hazard_ratio"), ((0.25, 0.1), (0.25, 0.8), (4, 0.5))):
        yield PublishedCell(measure, truth, se)
    yield from (PublishedCell("risk_ratio", 4, 0.8), PublishedCell("rate_ratio", 4, 1.2))
    yield from (PublishedCell("mean_difference", 1.4, 0.4), PublishedCell("risk_difference", -0.1, 0.15))
    yield PublishedCell("hazard_ratio", 1.3, 0.1, margin="hazard_ratio")
    yield PublishedCell("odds_ratio", 1.5, 0.5, margin="risk_difference")
    yield PublishedCell("mean_difference", 0.3, 0.4, margin="mean_difference")


def _in_every_type(kind: str, measure: str, base: float, effort: float) -> Iterable[Scenario]:
    """`measure` is the model's, and `effort` that of its simplest trials."""
    make, grouped = partial(Scenario, kind, base=base), min(effort, 0.25)
    yield make("15 v 15, ratio 4, adjusted", (15, 15), (4,), slope=0.7, effort=effort)
    yield make("45 v 15, ratio 0.25, adjusted", (45, 15), (0.25,), slope=0.7, effort=effort)
    yield make("15 v 45, margin 1.5, adjusted", (15, 45), (1.5,), slope=0.7, margin=measure, effort=effort)
    yield make("1000 v 1000, ratio 0.5", (1000, 1000), (0.5,), effort=effort / 2)
    yield make("five arms of 20, ratios 1, 4, 4 and 0.25", (20,) * 5, (1, 4, 4, 0.25), effort=0.5)
    yield make("6 clusters of 20, ratio 2", (60, 60), (2,), clusters=6, effort=grouped)
    if kind == "visits":
        return
    yield make(
        "6 matched pairs of 20, margin 1.5", (120, 120), (1.5,), clusters=12, strata=6, margin=measure, effort=grouped
    )
    yield make("25 strata of 4, ratio 4", (50, 50), (4,), strata=25, effort=grouped)


def _binary() -> Iterable[Scenario]:
    make = partial(Scenario, "binary", effort=0.6)
    yield from _in_every_type("binary", "odds_ratio", 0.3, 0.6)
    yield make("1000 v 1000, risk 0.1%, ratio 4, adjusted", (1000, 1000), (4,), 0.001, slope=0.7, effort=0.2)
    yield make("300 v 100, risk 99%, ratio 0.25, adjusted", (300, 100), (0.25,), 0.99, slope=0.7)
    yield make("100 v 100, risk 2%, margin, adjusted", (100, 100), (3.5,), 0.02, slope=0.7, margin="risk_difference")
    yield make("25 sites of 4, ratio 0.25", (50, 50), (0.25,), 0.5, strata=25, strata_as="site", effort=0.25)
    yield make("15 strata of 30, risk 0.8%, ratio 1", (225, 225), (1,), 0.008, strata=15, with_posterior=0.1)
    yield make("9 v 3 clusters of 30, risk 5%, ratio 2", (270, 90), (2,), 0.05, clusters=12, effort=0.25)
    yield make("60 v 60, imputed, ratio 2", (60, 60), (2,), drop_out=True, effort=0.1, with_posterior=1)


def _count() -> Iterable[Scenario]:
    make = partial(Scenario, "count")
    yield from _in_every_type("count", "rate_ratio", 2, 1)
    yield make("15 v 15, mean 0.2, ratio 4", (15, 15), (4,), 0.2)
    yield make("1000 v 333, mean 0.001, ratio 4", (1000, 333), (4,), 0.001, effort=0.4)
    yield make("150 v 50, dispersions 0.2 and 2, ratio 1", (150, 50), (1,), 3, spreads=(0.2, 2))


def _continuous() -> Iterable[Scenario]:
    make = partial(Scenario, "continuous")
    yield from _in_every_type("continuous", "mean_difference", 0, 0.6)
    yield make("45 v 15, SDs 1 and 3, ratio 4", (45, 15), (4,), spreads=(1, 3))
    yield make(
        "15 v 45, SDs 3 and 1, margin 1.5, adjusted",
        (15, 45),
        (1.5,),
        spreads=(3, 1),
        slope=0.7,
        margin="mean_difference",
    )
    yield make("30 v 30, imputed, ratio 2", (30, 30), (2,), drop_out=True, effort=0.1, with_posterior=1)


def _visits() -> Iterable[Scenario]:
    make = partial(Scenario, "visits", drop_out=True)
    yield from _in_every_type("visits", "mean_difference", 0, 0.4)
    yield make("15 v 15, drop-out, ratio 2", (15, 15), (2,))
    yield make("45 v 15, drop-out, SDs 1 and 2, margin 1.5", (45, 15), (1.5,), spreads=(1, 2), margin="mean_difference")


def _ordinal() -> Iterable[Scenario]:
    make = partial(Scenario, "ordinal")
    yield from _in_every_type("ordinal", "odds_ratio", 0, 1)
    yield make("15 v 45, 82% at one end, ratio 4", (15, 45), (4,), -3)
    # The scale is symmetric about both arms' centre, so the odds ratio is 1 by any definition.
    yield make("150 v 50, spreads 1 and 2, ratio 1", (150, 50), (1,), 0, spreads=(1, 2))


def _survival() -> Iterable[Scenario]:
    make = partial(Scenario, "survival", effort=0.6)
    yield from _in_every_type("survival", "hazard_ratio", 0.3, 0.6)
    yield make("1000 v 333, risk 0.1%, ratio 4", (1000, 333), (4,), 0.001, effort=0.4)
    yield make("15 v 45, risk 99%, ratio 0.25", (15, 45), (0.25,), 0.99)
    yield make("50 v 50, risk 5%, margin", (50, 50), (3,), 0.05, margin="risk_difference")
    recovery = partial(make, margin="risk_difference", with_posterior=1)
    yield recovery("50 v 50, risk 97% of a good event, margin", (50, 50), (0.6,), 0.97)
    yield recovery("90 v 30, risk 15% of a good event, margin", (90, 30), (0.3,), 0.15)
    yield make("300 v 100, crossing hazards", (300, 100), (1,), 0.5, spreads=(2, 0.7))
    yield make("30 v 30, crossing hazards, adjusted", (30, 30), (1,), 0.5, spreads=(0.7, 2), slope=0.7)


TABLES = [list(_table_cells(*job)) for job in _TABLE_JOBS]
PUBLISHED = list(_published_cells())
SCENARIOS = [*_binary(), *_count(), *_continuous(), *_visits(), *_ordinal(), *_survival()]


def _enumerated(cells: Iterable[TableCell | PublishedCell]) -> Iterable[Rate]:
    return chain.from_iterable(cell.rates() for cell in cells)


def _simulated(scenario: Scenario) -> Iterable[Rate]:
    return Cell(scenario).rates(TRIALS)


JOBS: dict[str, Callable[[], Iterable[Rate]]] = {
    **{f"tables-{number}": partial(_enumerated, cells) for number, cells in enumerate(TABLES)},
    "estimate": partial(_enumerated, PUBLISHED),
    **{f"{scenario.type}-{number}": partial(_simulated, scenario) for number, scenario in enumerate(SCENARIOS)},
}
