"""The tables that come with the package. Listing them imports nothing heavy."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Bundled:
    """A bundled table: how to get it, its column of known groups, and where it is from."""

    load: Callable[[], pd.DataFrame]
    label: str
    credit: str


def _iris() -> pd.DataFrame:
    from sklearn.datasets import load_iris

    iris = load_iris(as_frame=True)
    return iris.data.assign(species=iris.target_names[iris.target])


def _wine() -> pd.DataFrame:
    from sklearn.datasets import load_wine

    wine = load_wine(as_frame=True)
    return wine.data.assign(cultivar=["ABC"[target] for target in wine.target])


def _digits() -> pd.DataFrame:
    from sklearn.datasets import load_digits

    digits = load_digits(as_frame=True)
    return digits.data.astype("int64").assign(digit=digits.target)


def _customers() -> pd.DataFrame:
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    # Each list below runs: families, young online shoppers, retired regulars, big spenders.
    group = rng.permutation(np.repeat(np.arange(4), [760, 560, 430, 250]))

    def typical(*by_group: float) -> np.ndarray:
        return np.array(by_group)[group]

    def around(centres: np.ndarray, spread: float) -> np.ndarray:
        return centres * rng.lognormal(0, spread, len(group))

    def chance(*by_group: float) -> np.ndarray:
        return rng.random(len(group)) < typical(*by_group)

    frame = pd.DataFrame(
        {
            "customer_id": [f"C{number:05}" for number in range(1, len(group) + 1)],
            "age": around(typical(40, 26, 68, 49), 0.11).clip(18, 95).astype("int64"),
            "income": around(typical(58_000, 32_000, 36_000, 118_000), 0.18).round(-2),
            "children": rng.binomial(4, typical(0.52, 0.03, 0.02, 0.15)),
            "yearly_spend": around(typical(3_100, 950, 1_500, 7_400), 0.22).round(2),
            "visits_per_month": around(typical(4.5, 2.2, 9, 3), 0.22).round(1),
            "online_percent": rng.binomial(30, typical(0.38, 0.85, 0.08, 0.55)) * 100 // 30,
            "discount_percent": around(typical(22, 15, 11, 4), 0.22).round(1),
            "region": rng.choice(["North", "South", "East", "West"], len(group)),
            "membership": np.where(chance(0.4, 0.1, 0.3, 0.85), "Plus", "Basic"),
            "newsletter": np.where(chance(0.6, 0.45, 0.2, 0.35), "yes", "no"),
            "churned": np.where(chance(0.13, 0.38, 0.06, 0.1), "yes", "no"),
        }
    )
    for name, share in (("income", 0.02), ("discount_percent", 0.005), ("region", 0.01)):
        frame[name] = frame[name].mask(rng.random(len(group)) < share)
    return frame


BUNDLED = {
    "iris": Bundled(_iris, "species", "Iris flowers (Fisher, 1936), as shipped with scikit-learn."),
    "wine": Bundled(
        _wine, "cultivar", "Italian wines (Forina and others, UCI), as shipped with scikit-learn."
    ),
    "digits": Bundled(
        _digits,
        "digit",
        "Handwritten digits (Alpaydin and Kaynak, UCI), as shipped with scikit-learn.",
    ),
    "customers": Bundled(
        _customers,
        "churned",
        "Synthetic data: these shop customers were generated, and are not real.",
    ),
}
