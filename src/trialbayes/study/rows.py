"""The keys of a trial file that say where its participant rows are and how to clean them."""

import codecs
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from trialbayes.core import limits
from trialbayes.core.labels import label_key
from trialbayes.core.settings import Label, OneOrMore, Settings, Value
from trialbayes.core.where import Where


class Arm(Settings):
    control: Label
    """The arm with which every other is compared."""
    column: Label | None = None
    """The column that holds the arm, for participant rows."""
    treatment: Annotated[OneOrMore[Label], Field(max_length=limits.ARMS - 1)] = []
    """The other arms, in the order in which to show them. Any further arm in the data is then an error."""

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        if len({label_key(arm) for arm in (self.control, *self.treatment)}) <= len(self.treatment):
            raise ValueError("One arm is named twice. Give each arm once.")
        return self


class DataFile(Settings):
    data: Label | None = None
    """The file of participant rows, relative to the study folder."""
    sheet: Label | None = None
    """The sheet of a workbook, or the data frame in an R file, by name. Needed where several hold the columns."""
    encoding: Label | None = None
    """The encoding of a file that is in neither Unicode nor Western European Windows, such as `cp1251`."""
    catalog: Label | None = None
    """For SAS data, the `.sas7bcat` file that holds its value labels."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark. Needed only where the file leaves it open, as `1,234` does."""
    where: Where = {}
    """Rows to keep: for each column a value, a list of values, or `above`, `below` and `not`."""

    @field_validator("data", "catalog")
    @classmethod
    def _forward_slashes(cls, path: str | None) -> str | None:
        return path and path.replace("\\", "/").removeprefix("./")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(
                f"'{encoding}' is no encoding. Give one such as `utf-8`, `cp1251` or `shift_jis`."
            ) from None
        return encoding and codecs.lookup(encoding).name.removesuffix("-sig")


class Join(DataFile):
    data: Label
    """A further file, with one row a participant, whose columns are added to the trial's rows."""
    by: Label | Annotated[dict[Label, Label], Field(min_length=1, max_length=1)] | None = None
    """The column that identifies a participant, by default `id`. Where its names differ, `{here: there}`."""
    take: dict[Label, Label] | OneOrMore[Label] = []
    """The only columns to take from this file, or `{old: new}` to rename them. Needed where the files disagree."""

    def key_names(self, identifier: str | None) -> tuple[str, str]:
        """Of the matching column, in the trial's own file and in this one."""
        return next(iter(self.by.items())) if isinstance(self.by, dict) else (str(self.by or identifier),) * 2

    @property
    def taken(self) -> dict[str, str]:
        """Each one's name in this file, by its new name."""
        pairs = self.take.items() if isinstance(self.take, dict) else zip(self.take, self.take, strict=True)
        return {new: old for old, new in pairs}

    @field_validator("take")
    @classmethod
    def _each_new_name_once(cls, take: dict[str, str] | list[str]) -> dict[str, str] | list[str]:
        if isinstance(take, dict) and len({*map(label_key, take.values())}) < len(take):
            raise ValueError("Two columns are given the same new name. Rename one.")
        return take


class Derived(Settings):
    cut: Label | None = None
    """A column of numbers, to become `yes` or `no` by one of `above`, `at_least`, `below` and `at_most`."""
    above: float | None = None
    """`yes` where the number is greater than this."""
    at_least: float | None = None
    """`yes` where it is this or greater."""
    below: float | None = None
    """`yes` where it is less than this."""
    at_most: float | None = None
    """`yes` where it is this or less."""
    log: Label | None = None
    """A column of numbers, to become its natural logarithm."""
    change: Label | None = None
    """A column of numbers, to become itself minus the column `from`."""
    time: Label | None = None
    """A column of dates, to become the time since the column `from`."""
    start: Label | None = Field(None, alias="from")
    """The column at baseline, for `change` and `time`."""
    plus: float = 0
    """Added to the number before `log`, or to the days of a `time`. ADaM counts the first day, which is `plus: 1`."""
    unit: Literal["days", "weeks", "months", "years"] = "days"
    """The unit of a `time`. A year is 365.25 days, and a month a twelfth of that."""

    @property
    def sources(self) -> list[str]:
        return [column for column in (self.cut, self.log, self.change, self.time, self.start) if column]

    @model_validator(mode="after")
    def _one_operation(self) -> Self:
        bounds = {"above", "at_least", "below", "at_most"}
        takes = {"cut": bounds, "log": {"plus"}, "change": {"from"}, "time": {"from", "plus", "unit"}}
        given = {key for key, value in self.dump().items() if value is not None}
        if len(operations := given & set(takes)) != 1:
            raise ValueError("Give exactly one of `cut`, `log`, `change` and `time`.")
        (operation,) = operations
        if stray := given - takes[operation] - operations:
            raise ValueError(f"`{min(stray)}` does not go with `{operation}`. Remove it.")
        if self.cut and len(given & bounds) != 1:
            raise ValueError("`cut` needs exactly one of `above`, `at_least`, `below` and `at_most`.")
        if "from" in takes[operation] - given:
            raise ValueError(f"`{operation}` needs `from`, the column at baseline.")
        return self


class Rows(DataFile):
    arm: Arm
    """The arms."""
    id: Label | None = None
    """The column that identifies a participant, who may then appear only once."""
    cluster: Label | None = None
    """The column of clusters, only where clusters were randomised."""
    missing: dict[Label, OneOrMore[Value]] | OneOrMore[Value] = []
    """Further codes for a missing value: a list for all columns, or a list under each column's name."""
    dates: Literal["day_first", "month_first"] | None = None
    """How to read a date such as `01/02/2024`. Needed only where the column leaves it open."""
    read_as: dict[Label, Literal["codes", "labels"]] = {}
    """For a column whose value labels are numbers, which is meant. `codes` also takes doubtful cells as stored."""
    join: OneOrMore[Join] = []
    """Further files to join by participant."""
    recode: dict[Label, Annotated[dict[Value, Value], Field(min_length=1)]] = {}
    """For each column, old labels and what they become. Every other key then speaks of the new ones."""
    derive: Annotated[dict[Label, Derived], Field(max_length=limits.DERIVED)] = {}
    """New columns by name."""
    ranges: dict[Label, tuple[float, float]] = {}
    """For each column, the lowest and the highest number allowed. Any other stops the run."""

    @property
    def files(self) -> list[str]:
        """Every raw file that cleaning reads."""
        return list(dict.fromkeys(name for file in (self, *self.join) for name in (file.data, file.catalog) if name))

    @field_validator("ranges")
    @classmethod
    def _lowest_first(cls, ranges: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        for column, (lowest, highest) in ranges.items():
            if lowest > highest:
                raise ValueError(f"The range of '{column}' runs backwards. Give the lowest number first.")
        return ranges

    @field_validator("derive")
    @classmethod
    def _no_circle(cls, derive: dict[str, Derived]) -> dict[str, Derived]:
        try:
            TopologicalSorter({label_key(n): list(map(label_key, d.sources)) for n, d in derive.items()}).prepare()
        except CycleError as error:
            raise ValueError(f"'{error.args[1][0]}' is derived from itself. Give the new column a new name.") from None
        return derive

    @model_validator(mode="after")
    def _joins_have_a_key(self) -> Self:
        if any(not (join.by or self.id) for join in self.join):
            raise ValueError("`join` needs `by`, or the trial an `id`: the column that both files share.")
        return self
