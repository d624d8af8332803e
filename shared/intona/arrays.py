"""Names for the kinds of array that the analysis passes around."""

import numpy as np
from numpy.typing import NDArray

Float32 = NDArray[np.float32]
Float64 = NDArray[np.float64]
Indices = NDArray[np.int32]
Mask = NDArray[np.bool_]
