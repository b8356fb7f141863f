"""What each alternative predicts, and how far its Bayes factor depends on the size of that prediction."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from trialbayes.core.scale import Scale
from trialbayes.figures.calculators.parts import LIKELIHOOD, POSTERIOR, PRIOR, Plot, density_axis
from trialbayes.figures.style import GREY, INK, Drawing, effect_axis, new_figure, wrap


def draw(plot: Plot, numbers: Plot) -> Iterator[Drawing]:
    count, scale = len(plot["alternatives"]), Scale(plot["measure"] or "mean_difference", 1)
    figure, panels = new_figure(count, 2, height=2.5 * count)
    for left, right, (name, curves) in zip(panels[::2], panels[1::2], plot["alternatives"].items(), strict=True):
        x = scale.from_link(np.clip(curves["x"], -30, 30) if scale.is_ratio else np.array(curves["x"]))
        left.plot(x, curves["prediction"], color=PRIOR, linestyle="--", label="Prediction")
        left.plot(x, curves["likelihood"], color=LIKELIHOOD, label="Likelihood")
        effect_axis(left, scale, (x[0], x[-1]))
        if not plot["measure"]:
            left.set_xlabel("Difference in SDs")
        density_axis(left, 1.2, "Relative height")
        left.set_title(wrap(name))
        left.legend(loc="upper right", ncols=2, frameon=True, edgecolor="none", framealpha=1)
        _robustness(right, curves, scale, plot["convincing"], numbers, name)
    convincing = f"{plot['convincing']:g}"
    yield Drawing(
        "robustness",
        "Left: the effects that each alternative predicts, and the likelihood of the data. Right: its Bayes factor "
        "against no effect (the dot), and what that would be if the prediction were stretched or shrunk. In the shaded "
        f"robustness region the reading stays the same: above {convincing}, below 1/{convincing}, or between them.",
        figure,
    )


def _robustness(axes: Axes, curves: Plot, scale: Scale, convincing: float, numbers: Plot, name: str) -> None:
    factors, heights = np.array(curves["factors"]), np.array(curves["log_bf10"], dtype=float) / np.log(10)
    least, most = curves["region"][0], curves["region"][1] or np.inf
    span = (min(0.05, max(least, 0.002) / 2 if least else 1), max(8, 2 * min(most, 100) if most < np.inf else 0))
    shown = (factors >= span[0] / 1.3) & (factors <= span[1] * 1.3)
    here, line = numbers[f"{name}.log_bf10"]["value"] / np.log(10), np.log10(convincing)
    axes.plot(factors[shown], heights[shown], color=POSTERIOR)
    axes.plot(1, here, "o", color=INK, clip_on=False)
    axes.axvspan(max(least, span[0]), min(most, span[1]), color=POSTERIOR, alpha=0.1, linewidth=0)
    for level in (-line, line):
        axes.axhline(level, color=GREY, linewidth=0.8, linestyle=":")
    low, high = max(min(heights[shown].min(), -line), min(here, 0) - 3) - 0.3, max(heights[shown].max(), line) + 0.3
    usual = [0, line, -line] if high - low < 12 * line else [0]
    decades = np.arange(np.ceil(low), high, np.ceil((high - low) / 6))
    axes.set_yticks([*usual, *(tick for tick in decades if abs(tick) > line + (high - low) / 12)])
    axes.yaxis.set_major_formatter(FuncFormatter(_as_factor))
    axes.set(xscale="log", xlim=span, ylim=(low, high), ylabel="Bayes factor")

    is_effect = not curves["varied"].endswith("scale")
    _size_ticks(axes, span, curves["size"], scale if is_effect else Scale("mean_difference", 1))
    axes.set_xlabel(f"The alternative's {curves['varied']}")
    texts = [numbers[f"{name}.{key}"]["text"] for key in ("bf10", "robust_from", "robust_to")]
    axes.set_title("Bayes factor {}; region {} to {}".format(*texts))


def _as_factor(power: float, _: int) -> str:
    size = f"{10.0 ** abs(power):g}" if abs(power) < 5 else f"1e{abs(power):.0f}"
    return f"1/{size}" if power < 0 else size


def _size_ticks(axes: Axes, span: tuple[float, float], size: float, scale: Scale) -> None:
    """The axis is in multiples of the prediction, and is labelled with the round sizes to which they come."""
    round_values = np.outer(10.0 ** np.arange(-12, 13), (1, 2, 5)).ravel()
    # A ratio's round values lie beside 1, not beside 0.
    candidates = np.concatenate([round_values, 1 + round_values[:36], 1 - round_values[:36]])
    values = candidates if scale.is_ratio else np.sign(size) * round_values
    ticks: dict[float, float] = {}
    for factor, value in sorted(zip(scale.to_link(values) / size, values, strict=True)):
        if span[0] <= factor <= span[1] and factor > max(ticks, default=0) * (span[1] / span[0]) ** (1 / 8):
            ticks[factor] = value
    axes.xaxis.set_major_locator(FixedLocator(list(ticks)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda factor, _: f"{ticks[factor]:g}".replace("-", "−")))
    axes.xaxis.set_minor_locator(NullLocator())
