"""The command line. Each command imports its work only when it is called, so that --help is instant."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from doabench import __version__

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)

Config = Annotated[str, Argument(metavar="CONFIG", help="A YAML file, or the name of a shipped config.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A results folder.")]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="The results folder. [default: results/<config name>]")
]
Trials = Annotated[int | None, Option(metavar="N", help="Trials at each point, in place of the config's.")]


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Monte Carlo benchmarks of direction-of-arrival estimators.

    Exit status: 0 done, 1 a regression or an unfinished run, 2 bad input.
    """


@app.command()
def run(
    config: Config,
    out: Out = None,
    trials: Trials = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Worker processes. [default: every core]")] = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Compute only share I of N, counted from 0.")
    ] = None,
    dask: Annotated[str | None, Option(metavar="ADDRESS", help="Compute on this Dask scheduler.")] = None,
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Compute again the blocks that met an error.")
    ] = False,
    config_folder: Annotated[Path | None, Option(hidden=True)] = None,
) -> None:
    """Run or resume an experiment."""
    from doabench.commands.run import run_command

    raise typer.Exit(run_command(config, out, trials, jobs, shard, dask, retry_failed, config_folder))


@app.command()
def report(folder: Folder) -> None:
    """Rebuild the summary, tables and figures from stored trials."""
    from doabench.commands.report import report

    raise typer.Exit(report(folder))


@app.command()
def merge(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Folders that hold shards.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the whole.")],
) -> None:
    """Join shards that were written to different folders."""
    from doabench.commands.report import merge

    raise typer.Exit(merge(folders, out))


@app.command()
def submit(
    config: Config,
    shards: Annotated[int, Option(metavar="N", help="Tasks in the job array.")],
    out: Out = None,
    trials: Trials = None,
    partition: Annotated[str | None, Option(metavar="NAME", help="SLURM partition.")] = None,
    time: Annotated[str | None, Option(metavar="H:MM:SS", help="Time limit of each task.")] = None,
    memory: Annotated[
        str | None, Option("--mem", "--memory", metavar="SIZE", help="Memory of each task, as in 2G.")
    ] = None,
    cpus: Annotated[int, Option(metavar="N", help="Cores of each task.")] = 1,
    sbatch: Annotated[
        list[str] | None, Option(metavar="OPTION", help="Passed on, as in --sbatch=--account=lab.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the commands and scripts, and change nothing.")
    ] = False,
) -> None:
    """Run what is missing of an experiment as a SLURM job array."""
    from doabench.commands.submit import submit

    resources = {"partition": partition, "time": time, "mem": memory}
    raise typer.Exit(submit(config, shards, out, trials, cpus, resources, sbatch or [], dry_run))


@app.command()
def check(
    folder: Folder,
    baseline: Annotated[
        Path | None, Option(metavar="DIR", help="A results folder or a saved baseline.")
    ] = None,
    save_baseline: Annotated[
        Path | None, Option(metavar="DIR", help="Save the run as a small baseline.")
    ] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Write a Markdown report.")] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write a JUnit XML report.")] = None,
    alpha: Annotated[float, Option(metavar="P", help="The chance of any false alarm.")] = 0.01,
    min_effect: Annotated[float, Option(metavar="SHARE", help="The least rise in RMSE that fails.")] = 0.02,
) -> None:
    """Check a run's RMSE curves against a baseline."""
    from doabench.commands.check import check

    raise typer.Exit(check(folder, baseline, save_baseline, markdown, junit, alpha, min_effect))


@app.command()
def spectrum(
    config: Config,
    out: Out = None,
    trial: Annotated[int, Option(metavar="N", help="The trial to draw, counted from 0.")] = 0,
    sweep: Annotated[str | None, Option(metavar="NAME", help="Draw only this sweep.")] = None,
) -> None:
    """Draw one trial's spectra and posteriors, and the array."""
    from doabench.commands.spectrum import spectrum

    spectrum(config, out, trial, sweep)


@app.command()
def estimate(
    config: Annotated[str, Argument(metavar="CONFIG", help="A YAML file that names a recording.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of a table.")] = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the spectrum: .png, .pdf or .svg.")
    ] = None,
) -> None:
    """Find the directions in a measured recording."""
    from doabench.commands.estimate import estimate

    estimate(config, as_json, plot)


@app.command()
def export(
    source: Annotated[str, Argument(metavar="DIR|CONFIG", help="A results folder or a config.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the trials and the truth.")],
    kind: Annotated[str, Option("--format", metavar="mat|npz", help="For MATLAB or for NumPy.")] = "mat",
    trials: Trials = None,
) -> None:
    """Write the trials for another program, with the truth kept apart."""
    from doabench.commands.exchange import export

    export(source, out, kind, trials)


@app.command("import")
def import_estimates(
    folder: Folder,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Files of estimates, or their folder.")],
    label: Annotated[str, Option(metavar="TEXT", help="The method's name in tables and figures.")],
    counts_sources: Annotated[
        bool, Option("--counts-sources", help="The method chose their number itself.")
    ] = False,
) -> None:
    """Score estimates of exported trials beside the run's own."""
    from doabench.commands.exchange import import_estimates

    raise typer.Exit(import_estimates(folder, files, label, counts_sources))


@app.command("list")
def show_all() -> None:
    """Show the estimators, arrays, bounds and shipped configs."""
    from doabench.commands.catalogue import show_all

    raise typer.Exit(show_all())


@app.command()
def init(
    name: Annotated[str, Argument(metavar="NAME", help="A shipped config; see 'doabench list'.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where to put the copy.")] = Path(),
) -> None:
    """Copy a shipped config, to edit."""
    from doabench.commands.catalogue import init

    raise typer.Exit(init(name, out))


def main() -> None:
    """Bad input and a failing disk get a message, not a traceback."""
    gc.set_threshold(50_000)  # importing and drawing make many objects, and little garbage
    try:
        app(prog_name="doabench")
    except (ValueError, OSError) as error:
        from doabench.errors import InputError

        if not isinstance(error, InputError | OSError):
            raise
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        gc.freeze()  # the process is ending, so a last collection would only cost time
