"""The commands that list a database's bandits, and copy a bandit from one place to another."""

import click

from .._words import counted
from ..live import Bandit
from ..live.stores import places
from .output import json_option, report
from .place import Place, exit_codes


@click.command()
@click.argument("url")
@json_option
def list(url: str, as_json: bool) -> None:
    """The names of the bandits in the database at URL, postgresql://...

    The key of --json is names.
    """
    with exit_codes():
        names = Bandit.names(url)
    report(as_json, {"names": names}, "\n".join(names))


@click.command()
@click.argument("source")
@click.argument("target")
@click.option("--name", help="The bandit's name in the database.")
@click.option("--to-name", metavar="NAME", help="The copy's name, if it is to have another.")
@json_option
def copy(source: str, target: str, name: str | None, to_name: str | None, as_json: bool) -> None:
    """Copy a bandit, with its ids and open trials. SOURCE and TARGET are each a file or a database's URL.

    The bandit may be in use. Nothing is overwritten. The key of --json is events, the number copied.
    """
    if to_name is None and places.is_url(target):
        to_name = name
        name = name if places.is_url(source) else None
    with exit_codes():
        events = places.copy(
            source, places.checked_name(source, name), target, places.checked_name(target, to_name)
        )
    original, new = Place(source, name), Place(target, to_name)
    text = f"Copied {counted(events, 'event')} from {original} to {new}"
    report(as_json, {"events": events}, text)
