"""The Celery worker: analysis, reports and upkeep."""

import os

from platformdirs import user_cache_path

# Numeric libraries read these once, on import. Work is spread over processes, so each keeps to one
# thread; and the folder beside an installed package may not be writable.
for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ[_name] = "1"
os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("intona") / "numba"))
