"""Listing the tasks imports every plugin, so a task keeps the modules that do its work out of that import."""

from pkgutil import resolve_name
from typing import Any


def lazy_method(target: str) -> Any:
    """Return a method that imports the function `module:name`, and calls it with all the arguments but `self`."""

    def method(self: object, *arguments: Any, **keywords: Any) -> Any:
        return resolve_name(target)(*arguments, **keywords)

    method.__doc__ = target  # For help(), and for the test that holds the function to the contract.
    return method
