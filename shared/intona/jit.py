"""numba's compiler, with the settings that every kernel shares and with types kept for mypy."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# nogil lets the thread that renews a lease run while a long kernel does.
SHARED_OPTIONS: dict[str, Any] = {"cache": True, "error_model": "numpy", "nogil": True}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile on first call and keep the machine code on disk. `options` go to `numba.njit`."""
    return cast("Callable[[Function], Function]", numba.njit(**(SHARED_OPTIONS | options)))
