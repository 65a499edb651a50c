"""Wording that messages share."""


def counted(count: int, noun: str) -> str:
    """As "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'s' * int(count != 1)}"
