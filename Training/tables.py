"""Figures as Markdown."""

from collections.abc import Iterable

from tabulate import tabulate

Row = dict[str, str]


def markdown(rows: Iterable[Row]) -> str:
    return tabulate(list(rows), "keys", tablefmt="github", disable_numparse=True)
