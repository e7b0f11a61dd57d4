"""The file in which an application leaves its findings for other programs."""

import json
from pathlib import Path
from typing import Any


def save_summary(folder: Path, **findings: Any) -> None:
    text = json.dumps({"format": 1, **findings}, indent=2, allow_nan=False)
    (folder / "summary.json").write_text(text + "\n")
