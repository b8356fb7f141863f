"""Lists and articles in English, for every output that writes sentences."""

from collections.abc import Iterable


def joined(words: Iterable[str], by: str = "and") -> str:
    *first, last = list(words)
    return f"{', '.join(first)} {by} {last}" if first else last


def quoted(names: Iterable[str], by: str = "and") -> str:
    return joined((f"'{name}'" for name in names), by)


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
