"""The audit's result: one finding for each cause, errors first. docs/audit.md describes each code."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from provider_mcp.core.models import Model, Result
from provider_mcp.core.text import clean, listed, megabytes

Severity = Literal["error", "warning", "note"]
SEVERITIES: dict[str, Severity] = {
    "leaked_key": "error",
    "private_file": "error",
    "location_data": "error",
    "missing_credit": "error",
    "modified": "error",
    "broken_reference": "error",
    "hotlink": "error",
    "placeholder": "error",
    "unsupported_format": "error",
    "wrong_type": "error",
    "bad_record": "error",
    "unchecked": "warning",
    "base_path": "warning",
    "depends_on_host": "warning",
    "broken_anchor": "warning",
    "remote_media": "warning",
    "likely_stock": "warning",
    "stale_credit": "warning",
    "stale_markup": "warning",
    "share_image": "warning",
    "unused": "warning",
    "oversized": "warning",
    "missing_alt": "warning",
    "used_elsewhere": "warning",
    "untracked": "note",
}
MOST_ALIKE = 5  # More errors than this with the same fix become one finding. Warnings with the same fix always do.


class Fault(NamedTuple):
    """What is wrong with a URL, whether or not a visitor meets it."""

    code: str
    cause: str  # Faults with the same cause make one finding.
    fix: str  # "{}" stands for the URLs as written.
    is_breach: bool = False  # It is an error even if no visitor meets it.
    folder: str = ""  # The folder that it leads into, if that is missing too.


class Problem(NamedTuple):
    code: str
    places: Sequence[str]  # Paths from the project's folder. The first stands for them all.
    fix: str
    is_mild: bool = False  # No visitor would meet it, so it is at most a warning.

    @property
    def severity(self) -> Severity:
        return "warning" if self.is_mild else SEVERITIES[self.code]


class Finding(Model):
    code: str
    severity: Severity
    path: str
    count: int
    fix: str


class Audit(Result):
    listing = "findings"
    how_to_get_the_rest = "Errors come first: fix these and audit again."

    ok: bool
    files: int | None = None  # What the folder holds, since hosts cap both.
    bytes: int | None = None
    findings: list[Finding]

    def report(self) -> str:
        """For a person at a terminal."""
        counts = Counter(finding.severity for finding in self.findings)
        totals = ", ".join(f"{count} {severity}{'s' * (count > 1)}" for severity, count in counts.items())
        lines = [
            f"{each.severity}: {each.code}: {each.path}{f' ({each.count} places)' * (each.count > 1)}\n    {each.fix}"
            for each in self.findings
        ]
        lines += [f"Files: {self.files:,}. Size: {megabytes(self.bytes)}."] if self.bytes else []
        return "\n".join([*lines, f"Audit {'passed' if self.ok else 'failed'}: {totals or 'no findings'}."])


def summarise(problems: Iterable[Problem], sizes: Collection[int]) -> Audit:
    findings = [
        Finding(
            code=each.code,
            severity=each.severity,
            path=clean(each.places[0], 300),
            count=len(each.places),
            fix=clean(each.fix, 1500),
        )
        for each in _folded(problems)
    ]
    order = list(SEVERITIES)
    findings.sort(key=lambda each: (each.severity != "error", order.index(each.code), each.path, each.fix))
    ok = all(finding.severity != "error" for finding in findings)
    return Audit(ok=ok, files=len(sizes), bytes=sum(sizes), findings=findings)


def _folded(problems: Iterable[Problem]) -> Iterator[Problem]:
    alike: dict[Problem, dict[tuple[str, ...], None]] = defaultdict(dict)
    for problem in problems:
        alike[problem._replace(places=())][tuple(problem.places)] = None
    for problem, each in alike.items():
        if len(each) <= (MOST_ALIKE if problem.severity == "error" else 1):
            yield from (problem._replace(places=places) for places in each)
        else:
            places = [place for places in each for place in places]
            yield problem._replace(places=places, fix=f"{problem.fix} Also: {listed(places[1:])}.")
