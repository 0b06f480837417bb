"""The request sequences. Importing a module registers its own."""

import importlib
import pkgutil

from ..sequence import RUNS

__all__ = ["RUNS"]

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
