"""One order for the same participants, however the file lists them, so that sums and random draws come out alike."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trialbayes.core.columns import Categories
from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset


def content_order(data: Dataset, clusters: Categories | None) -> Array:
    """Subgroups and dates only break ties, so that asking for them moves nobody in the main analysis."""
    columns = [*data.covariates.values()]
    columns += [found.codes for found in (*data.factors.values(), data.group, clusters) if found]
    columns += data.auxiliary.values()
    columns += [column for values in data.outcome.values() for column in values.reshape(len(values), -1).T]
    columns += [data.arm, *(data.subgroups[name].codes for name in sorted(data.subgroups))]
    columns += [] if data.enrolled is None else [data.enrolled]
    # Arrow looks at a later column only within ties, where NumPy would sort by every one.
    table = pa.table({str(number): column for number, column in enumerate(columns)})
    return np.asarray(pc.sort_indices(table, [(name, "ascending") for name in table.column_names]), dtype=int)
