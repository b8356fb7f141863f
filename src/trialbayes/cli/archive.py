"""`trialbayes archive`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer


def archive(
    file: Annotated[Path, typer.Argument(metavar="FILE.zip", help="The package to write.")],
    with_data: Annotated[bool, typer.Option("--with-data", help="Include the participant rows.")] = False,
    small_groups: Annotated[
        bool, typer.Option("--with-small-groups", help="Include results that single out one or two participants.")
    ] = False,
    licence: Annotated[str, typer.Option(help="The package's licence, such as CC-BY-4.0.")] = "",
    published: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Its date of publication.")] = None,
) -> None:
    """Write the reproducibility package of the study in this folder. By default it holds no participant's row."""
    from trialbayes.archive.describe import Publication
    from trialbayes.archive.public import WHY
    from trialbayes.archive.write import Scope, write_package
    from trialbayes.core.digests import digest_path
    from trialbayes.core.errors import listing

    publication = Publication(licence, published.date().isoformat() if published else "")
    manifest = write_package(file, Scope(with_data, small_groups), publication)
    print(f"Wrote {file}: {len(manifest.files)} files, {file.stat().st_size / 1e6:.1f} MB.")
    print(f"Its SHA-256 is {digest_path(file)}.")
    if manifest.data and with_data:
        print(f"It HOLDS PARTICIPANT ROWS ({listing(manifest.data)}). Share it only where they may go.")
    elif manifest.data:
        print(f"It holds no participant rows, only the checksums of {listing(manifest.data)}.")
    if manifest.withheld:
        print(f"\nThese results are left out, because {WHY}:")
        print(*(f"  {trial}: {piece}" for trial, pieces in manifest.withheld.items() for piece in pieces), sep="\n")
        print("Where the participants' values may be known, `--with-small-groups` keeps them in.")
