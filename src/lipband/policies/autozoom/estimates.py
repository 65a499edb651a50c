"""The model's own answer to which arm is best."""

import numpy as np
from numpy.random import Generator

from ..._types import Floats, Site
from ...spaces import Region
from .model import Model
from .shortlist import SUGGESTIONS, suggestions

CAUTION = 0.5  # standard deviations that count against an arm
WIDENING = 1.4  # of the standard deviation, as the arm is picked from the data and the model is not the truth


def best_guess(model: Model, code: Site, region: Region | None, rng: Generator) -> tuple[Site, float, float]:
    """The site, its mean, and that mean's standard deviation, in the context that has this code."""
    domain = model.domain
    context, levels = code[: domain.coordinates], code[domain.coordinates :]
    sites, effects = suggestions(model, rng, context), model.effects()[np.array(levels, np.int64)]
    if region is not None:
        sites = np.concatenate([sites, *(domain.spread(region, turn) for turn in range(8))])
    for _ in range(3):
        sites = domain.offers(sites)
        sites = sites if region is None else sites[region.holds(sites)]
        means, sds = _with_effects(model, sites, context, effects)
        best = int(np.argmax(means - CAUTION * sds))
        site, centres = sites[best], np.repeat(sites[[best]], SUGGESTIONS, axis=0)
        sites = np.vstack([site, domain.chart.near(rng, centres, model.depth(), model.kernel.arm_stretch)])
    return tuple(site.tolist()), float(means[best]), WIDENING * float(sds[best])


def _with_effects(model: Model, sites: Floats, context: Site, effects: Floats) -> tuple[Floats, Floats]:
    found = model.predict(sites, context)
    means, variances = found.means, found.variances
    if model.basis:
        basis = model.frame.span * model.basis.at(found.inputs)
        for own, *root in effects:
            means, variances = means + basis @ own, variances + np.square(root @ basis.T).sum(axis=0)
    return means, np.sqrt(variances)
