"""What a publication printed, as a user lists it beside an analysis."""

from typing import Any

Claims = dict[str, Any]
