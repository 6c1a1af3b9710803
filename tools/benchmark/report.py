"""Results as Markdown, ready for docs/."""

from typing import Iterable, Sequence


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints each row as soon as it is made."""
    print("\n| " + " | ".join(heading) + " |\n|---|" + "--:|" * (len(heading) - 1))
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def percentile(values: Iterable[float], percent: float) -> float:
    ordered = sorted(values)
    return ordered[min(int(len(ordered) * percent / 100), len(ordered) - 1)]
