"""A user's own model, named as `file.py:Name` or `package.module:Name`."""

from __future__ import annotations

import re
import sys
from importlib import import_module
from importlib.machinery import SourceFileLoader
from inspect import isclass, isfunction
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr_replay.sample.model import Model

_NAME = re.compile(r"(.+\.py|\w[\w.]*):(\w+)")


def is_user_model(name: str) -> bool:
    """Return whether a name has the form `file.py:Name` or `package.module:Name`."""
    return bool(_NAME.fullmatch(name))


def load_user_model(name: str) -> Model:
    """Import a model, or a class or function that gives one. Its own exceptions keep their tracebacks."""
    source, _, attribute = name.rpartition(":")
    found: Any = getattr(module_of(name), attribute, None)
    model = cast("Model", found() if isclass(found) or isfunction(found) else found)
    if not hasattr(model, "predict"):
        raise UserError(f"{source} has no model {attribute}; it needs a method predict(sample)")
    return model


def module_of(name: str) -> ModuleType:
    """Import the file or module that holds a user's model. Raise UserError if there is none."""
    source = name.rpartition(":")[0]
    if source.endswith(".py"):
        return _script(Path(source).resolve())
    sys.path.append(str(Path.cwd()))
    try:
        return import_module(source)
    except ModuleNotFoundError as error:
        raise UserError(f"{name}: there is no module {error.name}; install it, or name a .py file") from error


def _script(path: Path) -> ModuleType:
    """Import a file. As when it is run, it can import the files beside it."""
    if not path.is_file():
        raise UserError(f"{path}: no such file")
    name = f"dualvcr_user_model_{path.stem}"
    if getattr(sys.modules.get(name), "__file__", None) != str(path):
        sys.path.insert(0, str(path.parent))
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        SourceFileLoader(name, str(path)).exec_module(module)
    return sys.modules[name]
