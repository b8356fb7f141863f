"""The keys of a trial file that say where its participant rows are and how to clean them."""

from trialbayes.core.settings import Label, OneOrMore, Settings
from trialbayes.core.where import Where


class Arm(Settings):
    control: Label
    """The arm with which every other is compared."""
    column: Label | None = None
    """The column that holds the arm, for participant rows."""
    treatment: OneOrMore[Label] = []
    """The other arms. Required without participant rows."""


class Rows(Settings):
    arm: Arm
    """The arms."""
    data: Label | None = None
    """The file of participant rows, relative to the study folder."""
    id: Label | None = None
    """The column that identifies a participant, who may then appear only once."""
    where: Where = {}
    """Rows to keep."""
    missing: OneOrMore[Label] = []
    """Further codes for a missing value."""
    cluster: Label | None = None
    """The column of clusters, only where clusters were randomised."""

    @property
    def files(self) -> list[str]:
        """Every raw file that cleaning reads."""
        return [self.data] if self.data else []
