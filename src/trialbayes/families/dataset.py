"""The clean data of one analysis."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from trialbayes.core.columns import Categories
from trialbayes.core.files import replacing
from trialbayes.core.scale import Array


@dataclass(frozen=True)
class Dataset:
    """One row for each randomised participant, or for `weight` equal ones. Only outcomes and auxiliaries have gaps."""

    arms: list[str]  # control first
    arm: Array  # an index into `arms`
    weight: Array
    outcome: dict[str, Array]  # as the outcome type's `read` gives it: `y` is NaN where the outcome is missing
    covariates: dict[str, Array] = field(default_factory=dict)
    factors: dict[str, Categories] = field(default_factory=dict)
    group: Categories | None = None  # what has varying intercepts
    grouping: str = ""  # "site" or "cluster"
    subgroups: dict[str, Categories] = field(default_factory=dict)  # -1 where a participant's is unknown
    auxiliary: dict[str, Array] = field(default_factory=dict)  # for imputation; a category is one 0/1 column a level
    enrolled: Array | None = None  # for a replay: days, or a running number

    @property
    def known(self) -> Array:
        """Which rows have an outcome, at one visit at least."""
        y = self.outcome["y"]
        return np.asarray(~np.isnan(y if y.ndim == 2 else y[:, None]).all(axis=1))

    def sizes(self) -> Array:
        return np.bincount(self.arm, self.weight, len(self.arms))

    def _map(self, change: Callable[[Array], Array]) -> "Dataset":
        def visit(value: Any) -> Any:
            if isinstance(value, Categories):
                return Categories(change(value.codes), value.names)
            if isinstance(value, dict):
                return {name: visit(item) for name, item in value.items()}
            return change(value) if isinstance(value, np.ndarray) else value

        return replace(self, **{part.name: visit(getattr(self, part.name)) for part in fields(self)})

    def take(self, rows: Array) -> "Dataset":
        return self._map(lambda column: column[rows])

    def known_by_arm(self) -> list["Dataset"]:
        return [self.take(self.known & (self.arm == arm)) for arm in range(len(self.arms))]

    def keeping_subgroup(self, name: str | None) -> "Dataset":
        """Those whose subgroup is known, with its empty levels left out. With no name, everyone and no subgroups."""
        if name is None:
            return replace(self, subgroups={})
        data = self.take(self.subgroups[name].codes >= 0)
        used, codes = np.unique(data.subgroups[name].codes, return_inverse=True)
        return replace(data, subgroups={name: Categories(codes, [self.subgroups[name].names[code] for code in used])})

    def with_outcome(self, **columns: Array) -> "Dataset":
        return replace(self, outcome=self.outcome | columns)

    def save(self, path: Path) -> None:
        arrays: list[Array] = []

        def encode(value: Any) -> list[Any]:
            if isinstance(value, np.ndarray):
                arrays.append(value)
                return ["array", len(arrays) - 1]
            if isinstance(value, Categories):
                return ["categories", [encode(value.codes), value.names]]
            if isinstance(value, dict):
                return ["named", {name: encode(item) for name, item in value.items()}]
            return ["plain", value]

        layout = json.dumps(encode(vars(self)))
        with replacing(path) as draft:
            np.savez(draft, *arrays, layout=layout)

    @classmethod
    def load(cls, path: Path) -> "Dataset":
        def decode(kind: str, value: Any) -> Any:
            if kind == "array":
                return saved[f"arr_{value}"]
            if kind == "categories":
                return Categories(decode(*value[0]), value[1])
            return {name: decode(*item) for name, item in value.items()} if kind == "named" else value

        with np.load(path) as saved:
            return cls(**decode(*json.loads(str(saved["layout"]))))
