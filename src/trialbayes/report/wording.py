"""Small pieces of English that several parts of the report share."""

from trialbayes.core.formatting import format_exact
from trialbayes.core.prose import with_article
from trialbayes.core.row_text import in_points, typed_text
from trialbayes.core.scale import MEASURE_NAMES
from trialbayes.core.tables import Row

QUESTIONS = {
    "benefit": "Any benefit",
    "important_benefit": "Important benefit",
    "no_important_difference": "No important difference",
    "harm": "Any harm",
    "important_harm": "Important harm",
}
SAMPLERS = {"laplace": "Laplace, corrected", "nuts": "NUTS"}


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    text = text.strip()
    return text if not text or text[-1] in ".?!" else f"{text}."


def against(contrast: Row) -> str:
    return f"{contrast['arm']} against {contrast['versus']}"


def margin_in_words(measure: str, margin: float) -> str:
    size = f"{format_exact(100 * margin)} percentage points" if in_points(measure) else format_exact(margin)
    return f"{with_article(MEASURE_NAMES[measure])} of {size}"


def range_in_words(row: Row) -> str:
    """The range of effects whose probability a row gives."""

    def limit(value: float) -> str:
        # The mirror of a threshold, such as 1/0.7, has no last digit.
        value = value if float(f"{value:.8g}") == value else float(f"{value:.3g}")
        return typed_text(row["measure"], value)

    name, low, high = MEASURE_NAMES[row["measure"]], row["from"], row["to"]
    if low is None or high is None:
        return f"{name} below {limit(high)}" if low is None else f"{name} above {limit(low)}"
    return f"{name} from {limit(low)} to {limit(high)}"
