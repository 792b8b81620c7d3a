"""This module says how to cite the benchmark and the studies behind its tasks."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from importlib.metadata import metadata, version
from itertools import chain

from bench.report.text import latex

PACKAGE, AUTHORS, YEAR = "mathsense-bench", "The MathSense Bench maintainers", "2026"
_STUDY = re.compile(r"(?P<author>[^()]+) \((?P<year>\d{4}|n\.d\.)\)\. (?P<title>.+?\??)(?:\.|(?<=\?)) (?P<venue>.+)")
_JOURNAL = re.compile(r"(?P<journal>\D+) (?P<volume>\d+)(\((?P<number>\d+)\))?, (?P<pages>[\w-]+)")


def address() -> str | None:
    """Return the project's address, if the package's metadata give one."""
    labelled = (entry.partition(",") for entry in metadata(PACKAGE).get_all("Project-URL") or ())
    addresses = {label.strip().lower(): url.strip() for label, _, url in labelled}
    return next((addresses[label] for label in ("repository", "source", "homepage") if label in addresses), None)


def software() -> str:
    return f"{AUTHORS} ({YEAR}). MathSense Bench, version {version(PACKAGE)} [software]. {address() or ''}".strip()


def bibtex(sources: Mapping[str, Sequence[str]]) -> str:
    """Return the software and each source as BibTeX.

    A source of the form "A. One & B. Two (2009). Title. Journal 23(3), 213-248" gets its fields; any other is a note.
    """
    fields = {"author": AUTHORS, "year": YEAR, "title": "MathSense Bench", "note": f"Version {version(PACKAGE)}"}
    entries = {"mathsensebench": fields | {"howpublished": address()}}
    for source in dict.fromkeys(chain(*sources.values())):
        fields, key = {"note": source}, "source"
        if study := _STUDY.fullmatch(source):
            fields, journal = study.groupdict(), _JOURNAL.fullmatch(study["venue"])
            venue = fields.pop("venue")
            fields |= journal.groupdict() if journal else {"howpublished": venue}
            fields["author"] = re.sub(r", | & ", " and ", study["author"])
            surname = unicodedata.normalize("NFKD", fields["author"].split(" and ")[0].rpartition(" ")[2])
            key = re.sub(r"[^a-z]", "", surname.lower()) + study["year"].replace(".", "")
        entries[f"{key}-{len(entries)}" if key in entries else key] = {**fields}
    return "\n".join(_entry(key, fields) for key, fields in entries.items())


def _entry(key: str, fields: Mapping[str, str | None]) -> str:
    lines = [f"@{'article' if 'journal' in fields else 'misc'}{{{key},"]
    for name, text in fields.items():
        if text:
            value = latex(text.replace("-", "--") if name == "pages" else text)
            # Inner braces keep a title's capitals, and a team's name in one piece.
            lines.append(f"  {name} = {{{f'{{{value}}}' if name == 'title' or text == AUTHORS else value}}},")
    return "\n".join(lines) + "\n}\n"
