"""`lipband run`: one simulation, on a ready instance or on a user's file."""

import warnings
from pathlib import Path
from typing import Any

import click
import numpy as np

from .._progress import progress_bar
from .._words import counted
from ..plot import animate as animate_run
from ..plot import run as draw_run
from ..plot.zooming import balls_of
from ..policies.registry import policy_named
from ..problems.problem import Problem, varies
from ..simulation.engines import ENGINES
from ..simulation.readable import amount
from ..simulation.run import Run, recommended_site, sites_of
from ..simulation.simulate import simulate
from .options import ENGINE_HELP, POLICY_HELP, POLICY_NAME, ROUNDS, read_count_or_rounds
from .output import ANIMATION_FILE, PLOT_FILE, json_option, print_json, save_figure
from .sources import INSTANCES, Source, problem_options

EXAMPLES = f"""\b
Examples:
  lipband run cone --dim 2 --policy zooming --horizon 1e12 --seed 0
  lipband run --items wines.csv --reward quality --policy zooming --json
  lipband run --values bids.xlsx --column price --plot run.png
  lipband run --graph roads.csv --rewards towns.csv

Instances: {", ".join(INSTANCES)}."""


@click.command(epilog=EXAMPLES)
@click.option("--policy", type=POLICY_NAME, default="auto", metavar="NAME", help=POLICY_HELP)
@click.option(
    "--horizon", type=ROUNDS, help="How many rounds. By default 1e6, or 2e4 with contexts or drift."
)
@click.option("--seed", type=int, help="Fixes the run. By default a fresh one, which is printed.")
@click.option("--engine", type=click.Choice(ENGINES), default="auto", help=ENGINE_HELP)
@click.option(
    "--checkpoints",
    default="25",
    metavar="N|A,B,...",
    help="When to note the regret: at N log-spaced rounds, or at these.",
)
@json_option
@click.option("--plot", type=PLOT_FILE, help="Save a figure of the regret: png, svg or pdf.")
@click.option("--animate", type=ANIMATION_FILE, help="Save a gif of zooming, in one or two dimensions.")
@problem_options
def run(
    source: Source,
    policy: str,
    horizon: int | None,
    seed: int | None,
    engine: str,
    checkpoints: str,
    as_json: bool,
    plot: Path | None,
    animate: Path | None,
) -> None:
    """Simulate one policy on a ready INSTANCE or on your own file.

    The keys of --json are policy, horizon, seed, engine, slack, lipschitz and reward_range, as used; regret;
    best_arm, its true best_mean, and the best_possible; arms_total (null in a continuous space) and
    arms_active; the checkpoints' rounds, with the curve of regret, simple_regret and active arms at each;
    and, for a grid, grid_regret and discretization_error.
    """
    rounds = read_count_or_rounds("checkpoints", checkpoints)
    problem = _read_problem(source)
    horizon = horizon or (20_000 if varies(problem) else 10**6)
    if animate is not None:  # one round shows whether it can be drawn, before a long run
        trial = simulate(policy_named(policy, None), problem, 1, seed=0)
        balls_of(trial, trial)
    with progress_bar("Playing", horizon) as progress:
        result = simulate(
            policy_named(policy, None),
            problem,
            horizon,
            seed=seed,
            engine=engine,
            checkpoints=rounds,
            progress=progress,
        )
    if as_json:
        print_json(_facts(result, policy))
    else:
        click.echo(_summary(result, policy, source))
    if plot is not None:
        save_figure(draw_run(result), plot)
    if animate is not None:
        animate_run(result).save(animate, writer="pillow")


def _read_problem(source: Source) -> Problem:
    """Remarks wait until the progress bar has gone, or they would be printed into it."""
    remarks: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True) as remarks, progress_bar("Reading", 1):
            return source.problem()
    finally:
        for remark in remarks:
            warnings.showwarning(remark.message, remark.category, remark.filename, remark.lineno)


def _facts(result: Run, policy: str) -> dict[str, Any]:
    problem = result.problem
    facts = {
        "policy": policy,
        "horizon": result.horizon,
        "seed": result.seed,
        "engine": result.engine,
        "regret": result.regret,
        "arms_total": problem.space.size,
        "arms_active": len(result.counts),
        "best_arm": result.best_arm,
        "best_mean": result.best_mean,
        "best_possible": result.best,
        "lipschitz": problem.lipschitz,
        "reward_range": problem.reward_range,
        "slack": result.slack,
    }
    if result.discretization_error is not None:
        facts |= {"grid_regret": result.grid_regret, "discretization_error": result.discretization_error}
    curves = {"curve": result.curve, "simple_regret": result.simple_regret, "active": result.active}
    return facts | {"rounds": result.rounds} | curves


def _summary(result: Run, policy: str, source: Source) -> str:
    problem, horizon = result.problem, result.horizon
    low, high = problem.reward_range
    total = "" if problem.space.size is None else f" of {problem.space.size:,}"
    name = source.name if source.name.isprintable() else repr(source.name)
    lines = {
        "Problem": f"{name}: {problem.space!r}",
        "Rewards": f"from {low:g} to {high:g}, Lipschitz constant {problem.lipschitz:.6g}",
        "Policy": f"{policy}, {counted(horizon, 'round')}, seed {result.seed}, {result.engine} engine",
        "Active arms": f"{len(result.counts):,}{total}",
    }
    if varies(problem):
        lines["Context"] = "none" if problem.context is None else repr(problem.context)
        lines["Drift"] = "yes" if problem.drift else "none"
        earned = result.best - result.regret / horizon
        lines["Mean reward"] = f"{earned:.6g} (the best possible is {result.best:.6g})"
    else:
        plays = result.counts[(sites_of(result) == recommended_site(result)).all(axis=1)].sum()
        lines["Best arm"] = f"{_arm(result.best_arm)}, played in {plays / horizon:.1%} of the rounds"
        lines["Its mean"] = f"{result.best_mean:.6g} (the best possible is {result.best:.6g})"
    lines["Regret"] = f"{amount(result.regret)} ({amount(result.regret / horizon, 3)} a round)"
    if result.grid_regret is not None and (error := result.discretization_error) is not None:
        lines["  on the grid"] = amount(result.grid_regret)
        lines["  discretization"] = f"{amount(horizon * error)} ({amount(error, 3)} a round)"
    width = max(map(len, lines)) + 2
    return "\n".join(title.ljust(width) + text for title, text in lines.items())


def _arm(arm: object) -> str:
    """Labels are quoted, which keeps their control characters from the terminal."""
    if isinstance(arm, np.ndarray):
        return f"[{', '.join(map(_arm, arm.tolist()))}]"
    return f"{arm:.6g}" if isinstance(arm, float) else repr(arm)
