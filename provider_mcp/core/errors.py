"""Failures that a user is meant to read.

    Refusal           names its cause and what to do next; its text is safe to show
    └── TooLarge      a body passed its byte cap, so a smaller variant may still work

Any other exception is a fault in this program: it is logged, and its text is not shown.
"""

import errno
import logging
import os

lazy from pydantic import ValidationError  # Media workers should start without pydantic.

_DISK_FIXES = {
    errno.ENOSPC: "free some disk space",
    errno.EDQUOT: "free some disk space",
    errno.EACCES: "give this server's user access to the project",
    errno.EROFS: "mount the project writable",
    errno.EPERM: "keep the project on a writable filesystem that has hard links",
    errno.EXDEV: "keep the project on one filesystem",
}
_WRONG_TYPE = {"int": "must be a whole number", "float": "must be a number", "bool": "must be true or false"}


class Refusal(Exception):
    pass


class TooLarge(Refusal):
    pass


def describe(error: Exception) -> str:
    """What a user is told about any failure."""
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, OSError) and error.errno:
        fix = _DISK_FIXES.get(error.errno, "check the disk, if repeating the call fails too")
        return f"A file operation failed: {os.strerror(error.errno)}. Tell the operator to {fix}."
    reference = os.urandom(4).hex()
    logging.getLogger("provider_mcp").error("Internal fault %s", reference, exc_info=error)
    return f"The server has a fault, and repeating will not help. Give the operator the log id {reference}."


def explain(error: ValidationError, most: int = 5) -> str:
    """The problems in `error` as plain sentences that name each field and never quote its value."""
    problems = []
    for problem in error.errors(include_url=False, include_input=False)[:most]:
        where = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:40]}" for part in problem["loc"])
        limits = problem.get("ctx", {})
        wording = {
            "missing": "is required",
            "extra_forbidden": "is not known",
            "model_type": "must be an object",
            "list_type": "must be a list",
            "tuple_type": "must be a list",
            "string_type": "must be text",
            "string_too_short": "must not be empty",
            "string_too_long": f"must be at most {limits.get('max_length')} characters",
            "too_short": f"must have at least {limits.get('min_length')} entries",
            "too_long": f"must have at most {limits.get('max_length')} entries",
            "value_error": str(limits.get("error")),
        }.get(problem["type"])
        if wording is None:
            kind = problem["type"].partition("_")[0]
            wording = _WRONG_TYPE.get(kind)
        problems.append(f"{where.lstrip('.')} {wording or problem['msg'].replace('Input should', 'must')}")
    return "; ".join(problems).strip()
