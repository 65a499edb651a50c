"""The command line: a thin face on the library."""

import importlib
import re
import warnings
from typing import Any

import click

from .._version import __version__

# Each command, and the module that defines a function of its name. It is imported only when called for.
COMMANDS = {
    "demo": "demo",
    "run": "run",
    "compare": "compare",
    "lecture": "lecture",
    "init": "making",
    **dict.fromkeys(["ask", "tell", "cancel", "amend"], "live"),
    **dict.fromkeys(["change", "observe"], "making"),
    "best": "live",
    "status": "status",
    **dict.fromkeys(["history", "uplift"], "history"),
    **dict.fromkeys(["list", "copy"], "databases"),
}
URL = re.compile(r"postgres(ql)?:/\S*[^\s'\").,]")


class Mistake(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f".{COMMANDS[cmd_name]}", __name__)
        command: click.Command = getattr(module, cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """The library's errors and warnings name their cause, so they are shown without a traceback."""
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: click.echo(f"Note: {message}", err=True)
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise
            except click.UsageError as error:  # which quotes a misplaced argument, password and all
                if not URL.search(message := error.format_message()):
                    raise
                raise click.UsageError(URL.sub("postgresql://...", message), error.ctx) from None
            except (ValueError, TypeError, OSError, MemoryError, ImportError) as error:
                raise Mistake(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="lipband")
def main() -> None:
    """Choose well among very many similar options from noisy rewards, or simulate how that goes.

    Results go to standard output, and notes and errors to standard error. The exit code is 2 for a mistake in
    the input, 3 if a trial was already closed, and 4 if a live bandit could not be stored.
    """
