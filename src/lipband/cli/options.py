"""Options that several commands share."""

import functools
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Any

import click

from .. import _checks
from ..policies.registry import SHORT_NAMES, policy_named

POLICY_HELP = f"{', '.join(SHORT_NAMES)}. NAME:0.5 halves the radius of zooming, grid or grid-elimination."
ENGINE_HELP = "How to compute a run. All give the same result, and auto takes the fastest."


class PolicyName(click.Choice):  # type: ignore[type-arg]
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        short_name, colon, multiple = str(value).partition(":")
        name = f"{super().convert(short_name, param, ctx)}{colon}{multiple}"
        if colon:
            try:
                policy_named(name, None)
            except ValueError as error:
                self.fail(str(error), param, ctx)
        return name


POLICY_NAME = PolicyName(list(SHORT_NAMES), case_sensitive=False)


def read_rounds(text: str) -> int:
    """A horizon as typed, such as 1e9 or 1_000_000."""
    try:
        exact = Decimal(text)
    except InvalidOperation:
        exact = Decimal("NaN")
    if not exact.is_finite() or not 1 <= exact <= _checks.MOST_ROUNDS or exact != int(exact):
        raise ValueError(f"horizon must be a whole number from 1 to 10^15, got {_checks.show(text)}")
    return int(exact)


def read_count_or_rounds(name: str, text: str) -> int | list[int]:
    try:
        rounds = [read_rounds(part) for part in text.rstrip(",").split(",")]
    except ValueError:
        raise ValueError(
            f"{name} must be a count, or rounds with commas between them, got {_checks.show(text)}"
        ) from None
    return rounds if "," in text else rounds[0]


class Rounds(click.ParamType):  # type: ignore[type-arg]
    name = "rounds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return read_rounds(str(value))
        except ValueError as error:
            self.fail(str(error), param, ctx)


ROUNDS = Rounds()


def with_options(options: list[Any]) -> Callable[[Any], Any]:
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)
