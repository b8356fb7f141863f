"""How a finished trial is replayed look by look."""

from trialbayes.core.settings import Label, Settings


class Replay(Settings):
    enrolled: Label | None = None
    """The column of enrolment dates, or of the order of enrolment."""
