"""`seqlab sweep`: each model at each length over several seeds, into a CSV with a row for each run."""

import sys
from argparse import Namespace

from seqlab.cli.flags import given_values, lengths_in, writable_file
from seqlab.experiments.lab import Failed
from seqlab.experiments.results import reach
from seqlab.experiments.unattended import lab_with_progress, terminal_server
from seqlab.folders import write_atomically
from seqlab.runs.grid import Grid, setup_of
from seqlab.settings import InputError, Setting

SEEDS = Setting("--seeds", 3, "Seeds", "Runs at each point.", 1, 1000)


def run(arguments: Namespace) -> int:
    grid, file = _grid_from(arguments), writable_file(arguments.out)
    with terminal_server(arguments.cluster) as server, lab_with_progress(server, grid.task) as lab:
        try:
            results = lab.run(grid)
        except Failed as error:
            print(f"\nseqlab: {error} Finished runs are kept: the same command carries on.", file=sys.stderr)
            return 1
    write_atomically(file, results.table.to_csv(index=False).encode())
    print(
        f"{len(results.cells)} runs ({lab.reused} trained earlier) are in {file}. The median stays at 90% up to length:"
    )
    for entrant in grid.entrants:
        print(f"  {entrant.label:<30}{reach(results.medians(entrant)) or 'none of these'}")
    return 0


def _grid_from(arguments: Namespace) -> Grid:
    given = given_values(arguments, ["steps"])
    for name in given.keys() & {"length", "seed"}:
        raise InputError(f"Give {name}s with --{name}s, not with --set.")
    setup = setup_of(arguments.task, arguments.models.split(","), given)
    lengths = tuple(lengths_in(arguments.lengths, setup.task, "--lengths"))
    return Grid(setup, lengths, tuple(range(SEEDS.parse(arguments.seeds))))
