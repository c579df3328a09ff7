"""The fork server imports this first, so that it and every child give way to predictions."""

import os

os.nice(10)
