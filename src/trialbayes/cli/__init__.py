"""The `trialbayes` command. Each module here is one subcommand, and imports what it needs only when it runs."""

import sys
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path

import typer

from trialbayes import __version__
from trialbayes.core import stops
from trialbayes.core.errors import UserError

_COMMANDS = ("init", "check", "run", "quick", "archive", "verify", "diff", "toolchain")


def main() -> None:
    stops.exit_on_signals()
    # Windows gives a pipe or a file its own code page, which has no minus sign.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    if sys.argv[1:] == ["--version"]:
        print(f"trialbayes {__version__}")
        return
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Reproducible frequentist and Bayesian re-analysis of randomised trials.")(lambda: None)
    for name in [word for word in sys.argv[1:2] if word in _COMMANDS] or _COMMANDS:
        passes_on = {"allow_extra_args": True, "ignore_unknown_options": True} if name == "run" else None
        app.command(name, context_settings=passes_on)(getattr(import_module(f"trialbayes.cli.{name}"), name))
    try:
        app(prog_name="trialbayes")
    except (UserError, OSError) as error:
        sys.exit(stops.full_disk(Path(), error) or str(error))
