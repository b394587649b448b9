"""Recipes for the benchmarks whose files no table setting describes."""

from pathlib import Path

import pandas as pd


def convert_citeulike(paths: dict[str, Path]) -> dict[str, pd.DataFrame]:
    """Line n of each file has the number of user n's items, and then those items."""
    return {
        name: pd.DataFrame(
            (
                (str(user), item)
                for user, line in enumerate(path.read_text("ascii").splitlines())
                for item in line.split()[1:]
            ),
            columns=["user", "item"],
        )
        for name, path in paths.items()
    }
