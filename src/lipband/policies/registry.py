"""The kinds of policy, as plain data and back. One that holds the user's code is only marked as external."""

import dataclasses
import importlib
import json
from typing import Any

from .. import _checks
from .._types import EXTERNAL
from .base import Policy

SEARCHES = "DOO", "SOO", "StoSOO", "SequOOL", "StroquOOL", "POO", "GPO"  # those of `lipband.searches`

# Each policy or grid algorithm, and its module, which is imported on first use.
KINDS = {
    "AutoZoom": "autozoom",
    "Search": "search",
    "Zooming": "zooming",
    **dict.fromkeys(["Grid", "UCB1", "MOSS", "SuccessiveElimination"], "grid"),
    **dict.fromkeys(["KLUCB", "Thompson"], "baselines"),
    **dict.fromkeys(["HOO", "HCT", "VHCT"], "trees"),
    "BLiN": "blin",
    "TaxonomyZoom": "taxonomy_zoom",
    **{name: f"searches.{name.lower()}" for name in SEARCHES},
}


def _described(kind: str, **options: object) -> dict[str, Any]:
    return {"kind": kind, "options": options}


# The names on the command line.
SHORT_NAMES = {
    "auto": _described("AutoZoom"),
    "search": _described("Search"),
    "zooming": _described("Zooming"),
    "zooming-anytime": _described("Zooming", anytime=True),
    "zooming-bernstein": _described("Zooming", radius="bernstein"),
    "grid": _described("Grid"),
    "grid-elimination": _described("Grid", algorithm=_described("SuccessiveElimination")),
    "grid-moss": _described("Grid", algorithm=_described("MOSS")),
    "grid-klucb": _described("Grid", algorithm=_described("KLUCB")),
    "grid-klucb-horizon": _described("Grid", algorithm=_described("KLUCB", anytime=False)),
    "grid-thompson": _described("Grid", algorithm=_described("Thompson")),
    "hoo": _described("HOO"),
    "hct": _described("HCT"),
    "vhct": _described("VHCT"),
    "blin": _described("BLiN"),
    "taxonomy-zoom": _described("TaxonomyZoom"),
    **{name.lower(): _described(name) for name in SEARCHES},
}


def kind_named(name: str) -> Any:
    """The class, or None."""
    return getattr(importlib.import_module(f".{KINDS[name]}", __package__), name) if name in KINDS else None


def policy_named(name: str, lipschitz: float | None) -> Policy:
    """A short name, or one with a multiple of the radius, as in "zooming:0.5".

    A policy that uses no Lipschitz constant ignores it.
    """
    short_name, colon, multiple = name.partition(":")
    policy = build_policy(SHORT_NAMES[short_name])
    if colon:
        policy = _with_radius(policy, multiple, short_name)
    if "lipschitz" in _options(policy):
        return dataclasses.replace(policy, lipschitz=lipschitz)  # type: ignore[type-var]
    return policy


def _with_radius(policy: Any, multiple: str, short_name: str) -> Any:
    if "algorithm" in _options(policy):
        return dataclasses.replace(policy, algorithm=_with_radius(policy.algorithm, multiple, short_name))
    if not isinstance(getattr(policy, "radius", None), float):
        raise ValueError(f"{short_name} takes no multiple of its radius")
    try:
        radius = float(multiple)
    except ValueError:
        raise ValueError(f"a multiple of the radius must follow the colon, got {multiple!r}") from None
    return dataclasses.replace(policy, radius=radius)


def describe_policy(policy: object) -> dict[str, Any]:
    if type(policy) is not kind_named(type(policy).__name__):
        return {"kind": EXTERNAL}
    options = {name: getattr(policy, name) for name in _options(policy)}
    parts = {name: describe_policy(part) for name, part in options.items() if name == "algorithm"}
    if {"kind": EXTERNAL} in parts.values() or not _survives_json(options | parts):
        return {"kind": EXTERNAL}
    return _described(type(policy).__name__, **options | parts)


def _survives_json(options: dict[str, Any]) -> bool:
    """A function does not, and nor do some labels among a grid's arms."""
    try:
        return {name: _checks.tuples(x) for name, x in json.loads(json.dumps(options)).items()} == options
    except (TypeError, ValueError):
        return False


def is_own(policy: object) -> bool:
    """Whether it holds the user's code, so that a description cannot bring it back."""
    return describe_policy(policy) == {"kind": EXTERNAL}


def build_policy(described: dict[str, Any]) -> Policy:
    """An option that the description lacks takes its default."""
    if described["kind"] == EXTERNAL:
        raise _checks.Mismatch(
            "the file was made with a policy of your own, and holds no code: "
            "pass it again, as in Bandit.open(path, policy=...)"
        )
    kind, options = kind_named(described["kind"]), described.get("options", {})
    if kind is None or not set(options) <= set(_options(kind)):
        raise _checks.Mismatch(
            f"the file's policy, {described!r}, is unknown to this release; upgrade lipband"
        )
    built: Policy = kind(
        **{name: build_policy(x) if isinstance(x, dict) else _checks.tuples(x) for name, x in options.items()}
    )
    return built


def _options(policy: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(policy) if field.init]
