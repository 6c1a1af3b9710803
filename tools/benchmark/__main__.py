"""Chooses a suite. Each is a module with add_options and run."""

import argparse

from . import (backup, cluster, complexity, costs, footprint, json, large, latency, memory, replication, scale,
               speed, sustained)

SUITES = {suite.__name__.rsplit(".", 1)[1]: suite
          for suite in (large, speed, costs, latency, sustained, replication, complexity, footprint, scale, memory,
                        backup, json, cluster)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench", description="With no suite, runs speed. Data goes in TMPDIR.")
    suites = parser.add_subparsers(dest="suite")
    for name, suite in SUITES.items():
        suite.add_options(suites.add_parser(name, help=suite.__doc__))
    options = parser.parse_args()
    if options.suite is None:
        options = parser.parse_args(["speed"])
    SUITES[options.suite].run(options)


main()
