"""The rows as a DataFrame. This stands apart from `tables`, which the API process imports."""

from collections.abc import Sequence

import pandas as pd

from intona.export.tables import result_lines
from intona.results import Row

_DTYPES = {bool: "boolean", int: "Int64", float: "float64", str: "string"}


def results_frame(rows: Sequence[Row]) -> pd.DataFrame:
    """The columns of results.csv, each with its own type, and the text as it was given."""
    kinds, lines = result_lines(rows)
    table = pd.DataFrame(list(lines), columns=list(kinds), dtype=object)
    return table.astype({name: _DTYPES[kind] for name, kind in kinds.items()})
