"""The output folder, which holds the files of one result and never loses anyone else's.

A hidden record lists what btlasso wrote there, with checksums. Only those files, unchanged, are
ever replaced or removed without ``--force``.
"""

import hashlib
import json
import signal
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import pandas as pd

from ..errors import listing
from ..report.spreadsheet import write_csv
from .flags import Flags, UsageError
from .parser.values import MODEL

REPORT = "report.html"
_RECORD = ".btlasso-outputs.json"

Content: TypeAlias = bytes | Callable[[Path], object]


class OutputFolder:
    """Where a command writes: ``--out``, or else beside the saved result that it starts from."""

    def __init__(self, flags: Flags) -> None:
        self._force, self._source = flags.force, vars(flags).get("saved")
        self.path: Path = flags.out or flags.saved.parent
        inputs = flags.given("fixtures", "played", "exclude", "item_table", "subject_table")
        self._inputs = [*flags.entries("files"), *inputs.values()]
        # A failed run creates nothing, so files are staged in the closest folder that exists.
        self._nearest = next(path for path in (self.path, *self.path.parents) if path.exists())

    def check(self, names: Collection[str]) -> None:
        """Refuse to write these files if that would destroy one that is not ours."""
        if not self._nearest.is_dir():
            raise UsageError(f"{self._nearest} is a file, not a folder; choose another --out")
        for name in names:
            self._check_unread(self.path / name)
        _, ours = self._record()
        taken = [name for name in names if (self.path / name).exists() and name not in ours]
        if taken and not (self._force and all((self.path / name).is_file() for name in taken)):
            raise UsageError(
                f"{self.path} already holds {listing(taken)}, which btlasso did not write or which "
                "changed since; choose another --out, or pass --force to overwrite files"
            )

    def write(self, files: Mapping[str, Content]) -> str:
        """Write all the files or none, remove those of another result, and say what was done."""
        self.check(files)
        sources, earlier = self._record()
        source = [_checksum(self._source)] if self._source else []
        # Files that come from the same saved result stay, such as its predictions and figures.
        kept = earlier if source and source[0] in sources else {}
        stale = earlier.keys() - kept.keys() - files.keys()
        if stale & {MODEL, REPORT}:
            raise UsageError(f"{self.path} holds the results of another run; choose another --out")
        with ExitStack() as stack:
            # A Ctrl-C that would end the process at once is ignored while the files are written.
            if signal.getsignal(signal.SIGINT) == signal.SIG_DFL:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                stack.callback(signal.signal, signal.SIGINT, signal.SIG_DFL)
            # On the same file system, moving a file in is atomic.
            scratch = TemporaryDirectory(dir=self._nearest, prefix=".btlasso-")
            stage = Path(stack.enter_context(scratch))
            for name, content in files.items():
                if callable(content):
                    content(stage / name)
                else:
                    (stage / name).write_bytes(content)
            ours = kept | {name: _checksum(stage / name) for name in files}
            saved = [checksum for name, checksum in ours.items() if name.endswith(".json")]
            record = {"sources": saved or source, "files": ours}
            (stage / _RECORD).write_text(json.dumps(record, indent=1))
            self.path.mkdir(parents=True, exist_ok=True)
            for name in (*files, _RECORD):
                (stage / name).replace(self.path / name)
            for name in stale:
                (self.path / name).unlink()
        return f"Wrote to {self.path}: {', '.join(files)}"

    def write_as_file(self, table: pd.DataFrame) -> str:
        """Take ``--out`` for a CSV file, which may replace an earlier one with the same columns."""
        self._check_unread(self.path)
        if self.path.exists() and not self._force:
            with self.path.open(encoding="utf-8-sig", errors="replace") as lines:
                if lines.readline().rstrip() != ",".join(map(str, table.columns)):
                    remedy = "choose another --out, or pass --force to overwrite it"
                    raise UsageError(f"{self.path} exists; {remedy}")
        write_csv(table, self.path)
        return f"Wrote {self.path}"

    def _check_unread(self, file: Path) -> None:
        if file.exists() and any(read.exists() and read.samefile(file) for read in self._inputs):
            raise UsageError(f"this would overwrite its own input, {file}; choose another --out")

    def _record(self) -> tuple[list[str], dict[str, str]]:
        """The checksums of the saved results that the files derive from, and of each own file."""
        with suppress(OSError, ValueError, RecursionError):
            match json.loads((self.path / _RECORD).read_bytes()):
                case {"sources": list(sources), "files": dict(listed)}:
                    present = (f for f in self.path.iterdir() if f.name in listed and f.is_file())
                    unchanged = (f.name for f in present if _checksum(f) == listed[f.name])
                    return sources, {name: listed[name] for name in unchanged}
        return [], {}  # it is absent or damaged, so nothing here counts as ours


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
