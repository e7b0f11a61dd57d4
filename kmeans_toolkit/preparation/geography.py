"""Latitude and longitude as one distance on the ground: an equirectangular projection."""

from collections.abc import Mapping, Sequence

import numpy as np

from kmeans_toolkit.preparation.scaling import Scaling
from kmeans_toolkit.reading.hints import name_words

_LATITUDE = {"lat", "latitude", "latitud", "latitudine", "breitengrad"}
_LONGITUDE = {"lon", "lng", "long", "longitude", "longitud", "longitudine", "langengrad"}
_FURTHEST_FROM_EQUATOR = 85  # degrees; nearer a pole, longitude would count for nothing


def places_in(names: Sequence[str]) -> list[tuple[str, str]]:
    """Each latitude, with the longitude whose name is otherwise the same."""

    def by_rest(words: set[str]) -> dict[tuple[str, ...], str]:
        split = (
            (name, name_words(name)) for name in names if "l" in name.lower() or "grad" in name
        )
        return {
            (*(word for word in own if word not in words), *filter(str.isdigit, name)): name
            for name, own in split
            if words.intersection(own)
        }

    north, east = by_rest(_LATITUDE), by_rest(_LONGITUDE)
    return [
        (north[rest], east[rest]) for rest in north if east.get(rest, north[rest]) != north[rest]
    ]


def ground_scalings(columns: Mapping[str, np.ndarray]) -> dict[str, Scaling]:
    """For sorted columns that are places: scalings under which a step north equals a step east."""
    scalings = {}
    for north, east in places_in(list(columns)):
        latitudes, longitudes = columns[north], columns[east]
        if abs(latitudes).max() > 90 or longitudes[0] < -180 or longitudes[-1] > 360:
            continue
        # The circle of longitudes is cut where it is emptiest, which need not be the date line.
        gaps = np.diff(longitudes, prepend=longitudes[-1] - 360)
        wrap = round(float(longitudes[gaps.argmax()] - gaps.max() / 2), 1)
        longitudes = longitudes + 360 * (longitudes < wrap)
        squeeze = np.cos(np.radians(min(abs(np.median(latitudes)), _FURTHEST_FROM_EQUATOR)))
        up, across = (v.clip(*np.quantile(v, [0.01, 0.99])) for v in (latitudes, longitudes))
        spread = float(np.hypot(up.std(), squeeze * across.std()) / np.sqrt(2)) or 1.0
        scalings[north] = Scaling(float(up.mean()), spread)
        scalings[east] = Scaling(float(across.mean()), float(spread / squeeze), wrap=wrap)
    return scalings
