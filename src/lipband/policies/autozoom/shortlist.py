"""Which arms are worth a look until the next plan. This is the zooming."""

import numpy as np
from numpy.random import Generator

from ..._types import Floats, Site
from .model import Model, Prediction
from .records import Records, look_up

SUGGESTIONS, LEADERS = 64, 24  # new sites for each plan, around so many of the best known ones
SHORTLIST = 48  # arms that are picked for their promise
PLAYED, NEIGHBOURS, STRANGERS = 64, 48, 32  # arms that are listed for Thompson sampling
LONGEST_STEP, SHORTEST_STEP = 0.2, 0.01  # from an offset to its neighbours, as shares of the arms' range
# Promise is like the belief's index, which reference/belief.py explains, but in standard deviations.
GROWTH, PACE, HEAD_START, HYSTERESIS = 0.27, 0.2, 4500, 0.3


def suggestions(model: Model, rng: Generator, context: Site = ()) -> Floats:
    """The sites that the model knows best, others around the best of them, and some anywhere."""
    chart, records = model.domain.chart, model.records
    anywhere = chart.anywhere(rng, SUGGESTIONS * min(chart.dim, 12 if chart.is_finite else 3))
    if not len(records.counts):
        return anywhere
    proven = (
        records.means
        - 2 * np.sqrt(model.noise.usual / records.counts)
        + 1e-9 * rng.random(len(records.means))
    )
    known = model.domain.offers(model.inducing_sites, records.sites[np.argsort(-proven)[:12]])
    if not len(known):  # they have all been retired
        return anywhere
    found = model.predict(known, context)
    leaders = np.argsort(-found.means - 1e-4 * np.sqrt(found.variances) * rng.random(len(known)))[:LEADERS]
    centres = known[leaders[(rng.random(SUGGESTIONS) ** 3 * len(leaders)).astype(np.int64)]]
    return np.concatenate(
        [known, chart.near(rng, centres, model.depth(), model.kernel.arm_stretch), anywhere]
    )


def shortlist(model: Model, required: Floats, rounds: int, rng: Generator) -> tuple[Floats, Prediction]:
    """The required sites and the most promising, and what the model expects of them."""
    required = model.domain.offers(required)
    sites = model.domain.offers(required, suggestions(model, rng))
    found = model.predict(sites)
    sds = np.sqrt(found.variances)
    found = found._replace(means=found.means + 1e-4 * sds * rng.random(len(sites)))  # breaks ties
    width = GROWTH * np.log1p(PACE * (rounds + HEAD_START) * found.variances / found.noise)
    promise = (found.means - found.means.max()) / sds + width
    promise += HYSTERESIS * (look_up(sites, model.records.sites) >= 0)
    chosen = np.array(sorted({*range(len(required)), *np.argsort(-promise)[:SHORTLIST].tolist()}))
    return sites[chosen], found.rows(chosen)


def sampling_list(model: Model, recent: Records, rng: Generator) -> Floats:
    """The arms that have won of late, their neighbours, and some anywhere. So the list evolves."""
    chart = model.domain.chart
    by_site = recent._replace(
        contexts=recent.contexts[:, :0], levels=recent.levels[:, :0], rounds=0 * recent.rounds
    )
    by_site = by_site.merged()
    played = by_site.sites[np.argsort(-by_site.counts - rng.random(len(by_site.counts)))[:PLAYED]]
    lists = [played, chart.anywhere(rng, STRANGERS + PLAYED - len(played))]
    if len(played):
        centres = played[rng.integers(len(played), size=NEIGHBOURS)]
        lists.append(chart.near(rng, centres, model.depth(), model.kernel.arm_stretch))
    return model.domain.offers(*lists)


def offset_list(model: Model, rng: Generator) -> Floats:
    """The same where contexts shift the curve: offsets of late, their neighbours, and some anywhere."""
    domain, offsets = model.domain, model.inputs.arms
    anywhere = domain.chart.places(domain.chart.anywhere(rng, STRANGERS))
    if not len(offsets):
        return anywhere
    shifts = model.inputs.contexts[
        rng.integers(len(offsets), size=STRANGERS), domain.coordinates : domain.time
    ]
    late = offsets[-1 - (len(offsets) * rng.random(PLAYED + NEIGHBOURS) ** 2).astype(np.int64)]
    steps = LONGEST_STEP * (SHORTEST_STEP / LONGEST_STEP) ** rng.random((NEIGHBOURS, 1))
    late[PLAYED:] += steps * rng.standard_normal(late[PLAYED:].shape)
    return np.vstack([late, anywhere - shifts])
