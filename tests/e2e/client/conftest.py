import numpy as np
import pandas as pd
import pytest

import lineal


@pytest.fixture(scope="session")
def client(server):
    with lineal.Client(server.url, key="") as client:
        yield client


@pytest.fixture(scope="session")
def sales():
    """Its price is exactly 10 + 2 * size, and 5 more in the south."""
    size, side = np.arange(60.0), np.resize(["north", "south", "north"], 60)
    return pd.DataFrame(
        {"size": size, "side": side, "price": 10 + 2 * size + 5 * (side == "south")}
    )


@pytest.fixture(scope="session")
def prices(client, sales):
    return client.train("client-prices", sales, target="price", type="linear")
