import os

SOAK = os.environ.get("SOAK") == "1"  # `make soak` runs the long versions.
