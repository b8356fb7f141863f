"""`trialbayes init`."""

import glob
import shlex
import shutil
from filecmp import cmp
from pathlib import Path
from typing import Annotated

import typer

from trialbayes.core.errors import Problem, UserError
from trialbayes.core.files import keep_from_git, replacing, shipped, write_text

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
    if (sheet or encoding) and not data:
        raise UserError("`--sheet` and `--encoding` go with `--from`. Add it.")
    sources = {
        "Snakefile": _STARTER / "Snakefile",
        ".gitignore": _STARTER / "gitignore",
        "profiles/default/config.yaml": shipped("workflow") / "profiles/default/config.yaml",
        "config/config.yaml": _STARTER / "config/config.yaml",
    }
    if not (empty or data or any(folder.glob("config/trials/*"))):
        sources["config/trials/eolia.yaml"] = _STARTER / "config/trials/eolia.yaml"
    if (folder / "workflow/Snakefile").exists():
        del sources["Snakefile"]
    if (folder / "config/config.yml").exists():
        del sources["config/config.yaml"]
    files = {name: source.read_text(encoding="utf-8") for name, source in sources.items()}
    files |= {f"config/{name}": text for name, text in generated_files().items()}
    had_own_gitignore, overview = (folder / ".gitignore").exists(), list[str]()
    if data:
        kept = _place_of(data, folder)
        trial, overview = _draft(folder, data, kept, {"sheet": sheet, "encoding": encoding})
        files |= trial
        files[".gitignore"] += f"/{glob.escape(kept.as_posix())}\n" * (kept.parts[0] != "data")
    for name in ("config/trials", "data"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        exists = (folder / name).exists()
        if not exists:
            write_text(folder / name, text)
        print(f"{'Kept' if exists else 'Wrote'} {folder / name}")
    if data:
        print(f"\nThe columns of {data}:", *overview, sep="\n")
        if had_own_gitignore:
            _keep_rows_from_git(folder, kept)
    first = "complete the lines marked FILL IN" if data else "add or edit a trial in config/trials"
    go = "" if folder.samefile(".") else f"cd {shlex.quote(str(folder))}, "
    print(f"\nNext: {go}{first}, then run `trialbayes check` and `trialbayes run`.")


def _place_of(data: Path, folder: Path) -> Path:
    """Data from outside the study are copied into it."""
    inside = data.resolve().is_relative_to(folder.resolve())
    return data.resolve().relative_to(folder.resolve()) if inside else Path("data", data.name)


def _keep_rows_from_git(folder: Path, kept: Path) -> None:
    """Where the folder has a `.gitignore` of its own, which is not ours to change."""
    for name in ("data", "derived", "results"):
        keep_from_git(folder / name)
    print(
        "\ndata/, derived/ and results/ each have a .gitignore of their own, which keeps participant rows out of git."
    )
    if kept.parts[0] != "data":
        print(f"WARNING: git may take in {kept}. Move it to data/ and correct the trial file, or add it to .gitignore.")


def _draft(folder: Path, data: Path, kept: Path, keys: dict[str, str | None]) -> tuple[dict[str, str], list[str]]:
    """The trial file by its name, and an account of the columns."""
    from trialbayes.cleaning.draft import draft_trial
    from trialbayes.readers.data_file import Source, read_data

    name = f"config/trials/{data.stem.lstrip('.')}.yaml"
    if (folder / name).exists():
        raise UserError(Problem("This trial exists already. Rename it, or remove it.", str(folder / name)))
    if not data.is_file():
        raise UserError(Problem("There is no such file. Check the path after `--from`.", str(data)))
    table = read_data(Source(str(data), **keys), None)
    given = {key: value for key, value in keys.items() if value}
    text, overview = draft_trial(table, data.stem, {"data": kept.as_posix()} | given)
    if not (folder / kept).exists():
        with replacing(folder / kept) as copy:
            shutil.copyfile(data, copy)
        print(f"Copied {data} to {folder / kept}")
    elif not cmp(data, folder / kept, shallow=False):
        raise UserError(Problem("Another file has this name already. Rename one of them.", str(folder / kept)))
    return {name: text}, overview
