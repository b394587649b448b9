import os

from hypothesis import settings

# Tests run side by side, and BLAS threads that wait for a busy core slow them tenfold.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# No test may write to a user's download cache. Those of real datasets read it under this name.
if cache_directory := os.environ.pop("CROSSFOLD_CACHE", None):
    os.environ["CROSSFOLD_REAL_CACHE"] = os.path.abspath(cache_directory)

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
