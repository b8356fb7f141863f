"""Posterior draws on disk: netCDF files that `arviz.from_netcdf` opens. They hold nothing about any participant."""

from dataclasses import dataclass
from pathlib import Path

import h5netcdf
import h5py
import numpy as np

from trialbayes.core.files import replacing
from trialbayes.core.scale import Array


@dataclass(frozen=True)
class SavedDraws:
    """Each variable is chains by draws, by its further dimensions."""

    variables: dict[str, tuple[tuple[str, ...], Array]]
    labels: dict[str, list[str]]

    def __getitem__(self, name: str) -> Array:
        return self.variables[name][1]

    def save(self, path: Path) -> None:
        chains, draws = next(iter(self.variables.values()))[1].shape[:2]
        coordinates = {"chain": np.arange(chains), "draw": np.arange(draws)}
        coordinates |= {name: np.array(labels, dtype=h5py.string_dtype()) for name, labels in self.labels.items()}
        with replacing(path) as draft, h5netcdf.File(draft, "w") as file:
            group = file.create_group("posterior")
            group.dimensions = {name: len(values) for name, values in coordinates.items()}
            for name, values in coordinates.items():
                group.create_variable(name, (name,), values.dtype, values)
            for name, (dimensions, values) in self.variables.items():
                group.create_variable(name, ("chain", "draw", *dimensions), float, values)

    @classmethod
    def load(cls, path: Path) -> "SavedDraws":
        with h5netcdf.File(path, "r", decode_vlen_strings=True) as file:
            found = {name: (each.dimensions, each[...]) for name, each in file["posterior"].variables.items()}
        variables = {name: (dimensions[2:], values) for name, (dimensions, values) in found.items() if dimensions[1:]}
        return cls(variables, {name: list(values) for name, (_, values) in found.items() if values.dtype.kind in "OU"})
