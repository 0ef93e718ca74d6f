"""`make bench`. docs/performance.md gives the method and the current figures."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As in the product, for the parts that run in this process.
