"""This module reads a file of weights without running any of its code."""

import pickle
import pickletools
import re
import warnings
import zipfile
from _compat_pickle import IMPORT_MAPPING, NAME_MAPPING
from collections import OrderedDict
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

import torch
from safetensors.torch import load_file

from bench.api.errors import BenchError

CONVERT = (
    "Where you trust the file and its classes are installed, load it and save its weights alone: "
    "torch.save(model.state_dict(), 'weights.pt')."
)
_NEWEST_PROTOCOL = 3
_LEGACY_PICKLES = 4  # magic number, protocol, system and content


class Inert(list[Any]):
    """This stands in for a foreign class or function, and does nothing."""

    __hash__ = object.__hash__  # type: ignore[assignment]

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, _: object) -> None:
        pass


class PlainDict:
    """This stands in for a subclass of dict: torch sets items only on the plain kinds."""

    def __new__(cls, *_: object) -> Any:
        return OrderedDict()


class PlainList:
    """This stands in for a subclass of list, which older releases of torch do not append to."""

    def __new__(cls, *_: object) -> Any:
        return []


def read_file(path: Path) -> Any:
    """Return the file's content on the CPU, with every foreign object replaced by an inert one."""
    try:
        if path.suffix.lower() == ".safetensors":
            return load_file(path)
        return _unpickle(path)
    except Exception as error:
        if (protocol := _protocol(path)) > _NEWEST_PROTOCOL:
            raise BenchError(
                f"{path.name} was saved with pickle_protocol={protocol}, which torch cannot read without letting the "
                f"file run code. {CONVERT}"
            ) from error
        raise BenchError(
            f"{path.name} cannot be read as weights: it is cut short, is no checkpoint, or holds more than data. "
            + CONVERT
        ) from error


def _protocol(path: Path) -> int:
    """Return a file's pickle protocol, or 0 if it shows none."""
    with suppress(OSError, StopIteration, zipfile.BadZipFile), ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("rb"))
        if zipfile.is_zipfile(path):
            archive = stack.enter_context(zipfile.ZipFile(path))
            file = stack.enter_context(archive.open(next(n for n in archive.namelist() if n.endswith("data.pkl"))))
        start = file.read(2)
        return start[1] if len(start) == 2 and start[:1] == pickle.PROTO else 0
    return 0


def _unpickle(path: Path) -> Any:
    # One class for each name, so that torch's refusal shows which name was a dict or a list.
    stand_ins: dict[str, Any] = {name: type(f"Inert{n}", (Inert,), {}) for n, name in enumerate(_foreign_names(path))}
    while True:
        try:
            with (
                torch.serialization.safe_globals([(kind, name) for name, kind in stand_ins.items()]),
                warnings.catch_warnings(action="ignore"),
            ):
                return torch.load(path, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError as error:
            refused = [name for name, kind in stand_ins.items() if issubclass(kind, Inert) and repr(kind) in str(error)]
            if not refused:
                raise
            stand_ins[refused[0]] = PlainList if re.search("(append to|extend) lists", str(error)) else PlainDict


def _foreign_names(path: Path) -> list[str]:
    if zipfile.is_zipfile(path):
        names = set(torch.serialization.get_unsafe_globals_in_checkpoint(path))
    else:
        # torch lists names only for its zip format. Those that it allows by itself take precedence over ours.
        with path.open("rb") as file:
            opcodes = [op for _ in range(_LEGACY_PICKLES) for op in pickletools.genops(file) if op[0].name == "GLOBAL"]
        names = {_present_name(*str(name).split(" ")) for _, name, _ in opcodes}
    return sorted(names)


def _present_name(module: str, name: str) -> str:
    """Return a name as torch looks it up. The old format spells some as Python 2 did."""
    return ".".join(NAME_MAPPING.get((module, name), (IMPORT_MAPPING.get(module, module), name)))
