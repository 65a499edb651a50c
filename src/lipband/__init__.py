"""Lipschitz bandits: choosing well among very many similar options from noisy rewards.

The public interface is the names in `__all__` here, and in the modules that are named there.
"""

import importlib
from typing import TYPE_CHECKING

from ._version import __version__ as __version__
from .live import Bandit, ClosedTrial, Estimate, Trial, Uplift
from .policies import registry as _registry
from .policies.autozoom import AutoZoom
from .policies.custom import CustomPolicy, Plays
from .spaces import Box, Choice, Fields, Graph, Integers, Interval, Metric, Points, Space, Taxonomy

__all__ = [
    "HCT",
    "HOO",
    "KLUCB",
    "MOSS",
    "UCB1",
    "VHCT",
    "AutoZoom",
    "BLiN",
    "Bandit",
    "Bernoulli",
    "Box",
    "Choice",
    "ClosedTrial",
    "Comparison",
    "CustomPolicy",
    "Estimate",
    "Fields",
    "Found",
    "Gaussian",
    "Graph",
    "Grid",
    "Integers",
    "Interval",
    "Metric",
    "Plays",
    "Points",
    "Problem",
    "Run",
    "Sampled",
    "Search",
    "Space",
    "SuccessiveElimination",
    "Taxonomy",
    "TaxonomyZoom",
    "Thompson",
    "Trial",
    "Uplift",
    "Zooming",
    "compare",
    "files",
    "lecture",
    "maximize",
    "minimize",
    "plot",
    "problems",
    "searches",
    "simulate",
    "theory",
]

if TYPE_CHECKING:
    from . import files, lecture, plot, problems, searches, theory
    from .policies.baselines import KLUCB, Thompson
    from .policies.blin import BLiN
    from .policies.grid import MOSS, UCB1, Grid, SuccessiveElimination
    from .policies.search import Search
    from .policies.taxonomy_zoom import TaxonomyZoom
    from .policies.trees import HCT, HOO, VHCT
    from .policies.zooming import Zooming
    from .problems.noise import Bernoulli, Gaussian, Sampled
    from .problems.problem import Problem
    from .search import Found, maximize, minimize
    from .simulation.compare import compare
    from .simulation.comparison import Comparison
    from .simulation.run import Run
    from .simulation.simulate import simulate
else:
    _HOMES = {
        **dict.fromkeys(["Bernoulli", "Gaussian", "Sampled"], "problems.noise"),
        "Problem": "problems.problem",
        **dict.fromkeys(["Found", "maximize", "minimize"], "search"),
        **{name: f"simulation.{name.lower()}" for name in ("compare", "Comparison", "Run", "simulate")},
    }

    def __getattr__(name: str) -> object:
        """Import these on first use, so that a live bandit starts quickly."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name in _HOMES:
            found = getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
        else:
            found = _registry.kind_named(name) or importlib.import_module(f".{name}", __name__)
        return globals().setdefault(name, found)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
