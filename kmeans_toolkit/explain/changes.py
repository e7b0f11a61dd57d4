"""What has changed since an earlier model."""

from typing import Self


class Change(str):
    """A sentence about what changed.

    Attributes
    ----------
    cluster : int or None
        The number of the cluster that it is about, which may be one that is gone.
    """

    cluster: int | None

    def __new__(cls, sentence: str, cluster: int | None = None) -> Self:
        change = super().__new__(cls, sentence)
        change.cluster = cluster
        return change
