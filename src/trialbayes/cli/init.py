"""`trialbayes init`."""

import shlex
import shutil
from filecmp import cmp
from pathlib import Path
from typing import Annotated

import typer

from trialbayes.core.errors import Problem, UserError
from trialbayes.core.files import replacing, shipped, write_text

_STARTER = Path(__file__).parent / "assets/starter"


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The study folder, new or existing.")],
    empty: Annotated[bool, typer.Option("--empty", help="Leave out the example trial.")] = False,
    data: Annotated[Path | None, typer.Option("--from", metavar="FILE", help="Draft a trial from this data.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of that file, if it has several.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Its encoding, if that is an unusual one.")] = None,
) -> None:
    """Make a study folder. No file that exists is ever changed."""
    from trialbayes.study.reference import generated_files

    if folder.exists() and not folder.is_dir():
        raise UserError(Problem("This is a file. Name a folder, and give a data file after `--from`.", str(folder)))
    sources = {
        "Snakefile": _STARTER / "Snakefile",
        ".gitignore": _STARTER / "gitignore",
        "profiles/default/config.yaml": shipped("workflow") / "profiles/default/config.yaml",
        "config/config.yaml": _STARTER / "config/config.yaml",
    }
    if not (empty or data or any(folder.glob("config/trials/*"))):
        sources["config/trials/eolia.yaml"] = _STARTER / "config/trials/eolia.yaml"
    if (folder / "config/config.yml").exists():
        del sources["config/config.yaml"]
    files = {name: source.read_text(encoding="utf-8") for name, source in sources.items()}
    files |= {f"config/{name}": text for name, text in generated_files().items()}
    if data:
        files |= _draft(folder, data, sheet, encoding)
    for name in ("config/trials", "data"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        exists = (folder / name).exists()
        if not exists:
            write_text(folder / name, text)
        print(f"{'Kept' if exists else 'Wrote'} {folder / name}")
    first = "complete the lines marked FILL IN" if data else "add or edit a trial in config/trials"
    go = "" if folder.samefile(".") else f"cd {shlex.quote(str(folder))}, "
    print(f"\nNext: {go}{first}, then run `trialbayes check` and `trialbayes run`.")


def _draft(folder: Path, data: Path, sheet: str | None, encoding: str | None) -> dict[str, str]:
    """The trial file. Data from outside the study are copied into it."""
    from trialbayes.cleaning.draft import draft_trial
    from trialbayes.readers.data_file import Source, read_data

    name = f"config/trials/{data.stem.lstrip('.')}.yaml"
    if (folder / name).exists():
        raise UserError(Problem("This trial exists already. Rename it, or remove it.", str(folder / name)))
    if not data.is_file():
        raise UserError(Problem("There is no such file. Check the path after `--from`.", str(data)))
    table = read_data(Source(str(data), sheet, encoding), None)
    inside = data.resolve().is_relative_to(folder.resolve())
    kept = data.resolve().relative_to(folder.resolve()) if inside else Path("data", data.name)
    keys = {"data": kept.as_posix(), "sheet": sheet, "encoding": encoding}
    text = draft_trial(table, data.stem, {key: value for key, value in keys.items() if value})
    if not (folder / kept).exists():
        with replacing(folder / kept) as copy:
            shutil.copyfile(data, copy)
        print(f"Copied {data} to {folder / kept}")
    elif not cmp(data, folder / kept, shallow=False):
        raise UserError(Problem("Another file has this name already. Rename one of them.", str(folder / kept)))
    return {name: text}
