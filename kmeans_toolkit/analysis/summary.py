"""The stored format of summary.json: an analysis's findings, for programs."""

import json
from typing import TYPE_CHECKING, Any

from kmeans_toolkit.analysis.headline import headline
from kmeans_toolkit.saving import SUMMARY_FORMAT

if TYPE_CHECKING:
    from kmeans_toolkit.analysis.result import Analysis


def summarise(analysis: "Analysis") -> dict[str, Any]:
    shareable = analysis.explanation.shareable_profiles
    profiles = json.loads(shareable.to_json(orient="index", double_precision=15))
    clusters = analysis.clusters.rename_axis("id").reset_index().to_dict("records")
    found = analysis.explanation.confusion
    return {
        "format": SUMMARY_FORMAT,
        "headline": headline(analysis),
        "k": analysis.k,
        "structure": analysis.structure,
        "recommended_k": analysis.recommended_k,
        "reason": analysis.choice.reason,
        "alternatives": list(analysis.alternatives),
        "picks": analysis.choice.picks,
        "rows": analysis.rows,
        "rows_clustered": analysis.rows_clustered,
        "features": analysis.features,
        "label": analysis.label,
        "adjusted_rand_index": found.adjusted_rand if found else None,
        "metric": analysis.model.distance.name,
        "inertia": analysis.inertia,
        "clusters": [entry | {"profile": profiles[str(entry["id"])]} for entry in clusters],
        "warnings": list(analysis.warnings),
        "changes": list(analysis.changes),
        "fingerprint": analysis.table.fingerprint,
    }
