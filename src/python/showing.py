"""Values and exceptions as text of a bounded length. Nothing here raises."""

from __future__ import annotations

import os
import reprlib
import traceback

from .loading import is_users

MAX_CHARACTERS = 2000

_repr = reprlib.Repr()
_repr.maxlist = _repr.maxtuple = _repr.maxset = _repr.maxdict = _repr.maxdeque = 60
_repr.maxstring = _repr.maxother = _repr.maxlong = 200
_repr.maxlevel = 3


def shown(value: object) -> str:
    try:
        return _repr.repr(value)[:MAX_CHARACTERS]
    except Exception:  # noqa: BLE001
        return f"<{type(value).__name__}>"


def summary(error: BaseException) -> str:
    """Such as `IndexError: list index out of range`."""
    lines = traceback.format_exception_only(type(error), error)
    return next(line for line in lines if not line.startswith(" ")).strip()[:MAX_CHARACTERS]


def explained(error: BaseException, hides_own: bool = True) -> str:
    """The traceback without our own frames, then the variables of the user's last frame."""
    report = traceback.TracebackException.from_exception(error)
    ours = ("<gainsay>", "<frozen importlib") if hides_own else ()
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
    text = "".join(report.format()).replace(f'File "{os.getcwd()}{os.sep}', 'File "')
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    own = [frame for frame in frames if is_users(frame.f_code.co_filename)]
    if own and own[-1].f_locals is not own[-1].f_globals:
        variables = [item for item in own[-1].f_locals.items() if item[0].isidentifier()]
        text += f"local variables of {own[-1].f_code.co_name}:\n" * bool(variables)
        text += "".join(f"  {name} = {shown(value)}\n" for name, value in variables)
    return text
