"""The `trialbayes` command. Each module here is one subcommand, and imports what it needs only when it runs."""

import sys
from importlib import import_module
from pathlib import Path

import typer

from trialbayes import __version__
from trialbayes.core import stops
from trialbayes.core.errors import UserError

_COMMANDS = ("init", "check", "run", "quick", "archive", "verify", "diff")


def main() -> None:
    stops.exit_on_signals()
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
