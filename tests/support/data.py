from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "shared" / "data"


def public_data(name):
    """A public data set, which is kept beside the checkout and not in it."""
    if not (FOLDER / name).exists():
        pytest.skip(f"{name} is not in ../shared/data")
    return FOLDER / name
