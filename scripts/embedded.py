"""Reads the tables in data/, for the scripts that generate inputs from them."""

import json
import zlib
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent


def table(name: str, columns: int) -> list[list[str]]:
    lines = (ROOT / "data" / f"{name}.tsv").read_text(encoding="utf-8").splitlines()
    return [(line.split("\t") + [""] * columns)[:columns] for line in lines]


def managed_policies() -> dict[str, Json]:
    deflated = (ROOT / "data" / "managed-policies.bin").read_bytes()
    return {
        name: json.loads(zlib.decompress(deflated[int(start) : int(end)], wbits=-15))
        for name, _, start, end in table("managed-policies", 4)
    }


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
