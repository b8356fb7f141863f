"""Values that may stand for a missing answer. They are never given a meaning until the trial file declares one."""

import re

import numpy as np

from trialbayes.core.scale import Array

_NO_ANSWER = (
    r"missing|unknown|refus(ed|al)|declined|skipped|(do ?n.t|do not|does ?n.t|does not) know|no (answer|data"
    r"|information)|not (applicable|available|done|recorded|asked|answered|known|reported|stated|assessed|collected"
    r"|measured|given|evaluable)|prefers? not( to \w+)?|asked but unknown|inapplicable|lost to follow.up"
    r"|pending|^(n/?a|dk|[?-]+)$"
)
# HL7's flavours of null, which REDCap offers, and Castor's.
_CAPTURE_CODES = re.compile(r"ni|unk|nask|asku|navu?|msk|inv|[np]inf|##user_missing_\d+##|missing \(.*\)")
_FILLERS = re.compile(r"-[1-9]|9|-?(9+[5-9](\.9+)?|8{2,}|7{2,})|-?6{3,}")
_FEWEST_OTHERS = 10


def says_no_answer(label: str, in_part: bool = False) -> bool:
    return bool((re.search if in_part else re.fullmatch)(_NO_ANSWER, label.strip(" .[]()"), re.IGNORECASE))


def is_capture_code(key: str) -> bool:
    return bool(_CAPTURE_CODES.fullmatch(key))


def _is_filler(number: float) -> bool:
    return bool(_FILLERS.fullmatch(f"{number:.10g}"))


def _lies_apart(code: float, count: int, is_heaped: bool, ends: tuple[float, float], is_labelled: bool) -> bool:
    lowest, highest = ends
    gap, span = max(lowest - code, code - highest), highest - lowest
    if is_heaped and (code < 0 <= lowest or gap >= max(2, span / 20)):
        return True
    if code < 0 <= lowest:
        return is_labelled or gap > max(span / 2, 1) or code <= -77 or (code <= -7 and count > 1)
    if abs(code) < 10:
        return gap >= max(span, 3) and count > 2
    return gap > span * (0.5 if count > 1 else 1 if abs(code) > 100 else 3)


def filler_numbers(values: Array, labelled: list[float]) -> list[float]:
    """Numbers such as −99 and 999, or with a value label, that lie apart from all the others."""
    # A large column is sorted only if one of its ends calls for it.
    extremes = (np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf))
    if not any(_is_filler(float(end)) or end in labelled for end in extremes):
        return []
    found, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    ends = {*range(min(8, len(found))), *range(max(len(found) - 8, 0), len(found))}
    fillers = [at for at in ends if _is_filler(found[at])]
    named = [at for at in ends if found[at] in labelled]
    # Where every value has a label, the labels single out none.
    suspects = sorted({*fillers, *(named if np.delete(counts, [*fillers, *named]).sum() >= _FEWEST_OTHERS else ())})
    others = np.delete(found, suspects)
    if np.delete(counts, suspects).sum() < _FEWEST_OTHERS:
        return []
    # Small numbers beside the others belong with them, as −2 and −1 do beside 0.
    lowest, highest = others[0], others[-1]
    for at in sorted(suspects, key=lambda at: max(lowest - found[at], found[at] - highest)):
        beside = counts[(found >= lowest) & (found <= highest)][:: 1 if found[at] < lowest else -1][:3]
        is_labelled = found[at] in labelled and others[0] not in labelled
        if not _lies_apart(found[at], counts[at], counts[at] > 3 * beside.max(), (lowest, highest), is_labelled):
            lowest, highest = min(lowest, found[at]), max(highest, found[at])
    return [float(found[at]) for at in suspects if not lowest <= found[at] <= highest]
