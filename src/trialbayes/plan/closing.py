from pathlib import Path


def closing_lines(root: Path) -> str:
    return ""
