from typing import TYPE_CHECKING

from crossfold.data.catalog.fetching import fetch_source
from crossfold.errors import exit_on_input_error

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with exit_on_input_error():
    fetch_source(snakemake.params.source)
