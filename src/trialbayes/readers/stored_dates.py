"""Dates and times that a statistical package stores as numbers, known by their display format."""

import re

import numpy as np
import pyarrow as pa

from trialbayes.core.scale import Array
from trialbayes.readers.table import Cells

DAY = 86_400
# Whole names, since a user's own format may begin as one of these does. A last letter may choose the separator.
_SAS_MOMENTS = r"DATETIME|DATEAMPM|([BE]|IS)8601(D[NTXZ]|LX)|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM|MDYAMPM|EURDFDT"
_SAS_DAYS = (
    r"DATE|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQ)[BCDNPS]?|MONYY|YYMON|([BE]|IS)8601DA|W(EEK|ORD)DAT[EX]|JULIAN|NLDATE"
    r"|EURDF(DD|DE|WDX|WKX)"
)
# By package: the formats, the day from which they count, and their unit in seconds.
_FORMATS: dict[str, list[tuple[str, str, float]]] = {
    "Stata": [(r"%-?t[cC].*", "1960-01-01", 0.001), (r"%-?t?d.*", "1960-01-01", DAY)],
    "SPSS": [(r"[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR", "1582-10-14", 1), (r"[DM]?TIME", "", 1)],
    "SAS": [
        (_SAS_MOMENTS, "1960-01-01", 1),
        (_SAS_DAYS, "1960-01-01", DAY),
        (r"TIME(AMPM)?|HHMM|TOD|(E|IS)8601TM", "", 1),
    ],
}


def as_moments(seconds: Array, since: str = "1970-01-01") -> Cells:
    """ISO text. A number that is no date stays a number, and so stops only a study that reads it as one."""
    is_date = np.abs(seconds) < 1e11
    moments = np.datetime64(since, "s") + np.where(is_date, seconds, 0).round().astype("timedelta64[s]")
    text = pa.array(np.datetime_as_string(moments, "auto"), pa.string(), mask=~is_date)
    return Cells(pa.chunked_array([text]), np.where(is_date, np.nan, seconds))


def _as_clock(seconds: Array) -> Cells:
    return Cells.of(
        [None if np.isnan(s) else f"{s // 3600:02.0f}:{s % 3600 // 60:02.0f}:{s % 60:02.0f}" for s in seconds]
    )


def as_shown(numbers: Array, package: str, display: str) -> Cells | None:
    """None where the format is not that of a date or a time."""
    for pattern, since, unit in _FORMATS[package]:
        if re.fullmatch(pattern, display if package == "Stata" else display.upper().rstrip("0123456789.")):
            return as_moments(numbers * unit, since) if since else _as_clock(numbers)
    return None
