"""The cases of a cohort, and the folders that their results get."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from ..contrast.names import is_gland
from ..contrast.readings import Reading
from ..core.errors import ArfiError
from ..core.files import IMAGE_SUFFIXES
from ..core.text import name_key
from ..formats.discovery import find_cases
from ..formats.duplicates import duplicates
from ..formats.registry import DATA_SUFFIXES
from ..formats.sources import Source
from ..result import RESULT_FILE
from .notes import Note

TABLE_FILE = "cohort.csv"
SUMMARY_FILE = "summary.html"
READERS_FILE, MATCHES_FILE, AGREEMENT_FILE = "readers.csv", "matches.csv", "agreement.csv"
FROC_FILE, GROUPS_FILE = "froc.csv", "groups.csv"
STUDY_FILES = (READERS_FILE, MATCHES_FILE, AGREEMENT_FILE, FROC_FILE, GROUPS_FILE)
OUTPUT_FILES = (TABLE_FILE, SUMMARY_FILE, *STUDY_FILES)
FOUND_FILE = "found.seg.nrrd"
_SEGMENTATION_SUFFIX = ".seg.nrrd"
_SEGMENTATION_MARK = re.compile(r"[._-](seg|labels?|labelmap)$", re.IGNORECASE)
_MAX_NAME_BYTES = 64  # Windows allows 260 characters for the whole path.
_UNSAFE_IN_A_FOLDER_NAME = re.compile(
    r'[<>:"/\\|?*\x00-\x1f]|^\.|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE
)


@dataclass(frozen=True)
class Companions:
    """What a case has besides its readings. The names are those of the case table's columns."""

    gland_file: Path | None = None
    beside: Path | None = None
    beside_transform: Path | None = None
    case_transform: Path | None = None
    beside_title: str = ""

    @property
    def files(self) -> list[Path]:
        return [each for each in vars(self).values() if isinstance(each, Path)]


@dataclass(frozen=True)
class CohortCase:
    """One acquisition, with every reading of it.

    `title` heads its report, which gets shared, so it never holds a folder's name. `source` is
    the case's files, or the reason why they cannot be found.
    """

    name: str
    path: Path
    readings: tuple[Reading, ...] = ()
    sidecar: Path | None = None
    companions: Companions = Companions()
    title: str = field(default="", compare=False)
    source: Source | ArfiError | None = field(default=None, compare=False, repr=False)
    notes: tuple[Note, ...] = field(default=(), compare=False, repr=False)

    def with_segments(
        self, lesion: str | None, background: str | None, gland: str | None
    ) -> "CohortCase":
        """Name the segments of every reading that does not."""
        readings = (
            replace(
                each,
                lesion=each.lesion or lesion,
                background=each.background or background,
                gland=self.companions.gland_file or gland,
            )
            for each in self.readings
        )
        return replace(self, readings=tuple(readings))

    @property
    def outside_files(self) -> list[Path]:
        """All but the acquisition's own."""
        return [*(each.path for each in self.readings), *self.companions.files]

    @property
    def folder_name(self) -> str:
        """The name where every system allows it as a folder's, else a likeness of it."""
        safe = _UNSAFE_IN_A_FOLDER_NAME.sub("_", self.name).encode(errors="replace")
        text = safe[:_MAX_NAME_BYTES].decode(errors="ignore")
        if text == self.name and name_key(text) not in OUTPUT_FILES:
            return text
        return f"{text}-{sha256(self.name.encode(errors='surrogateescape')).hexdigest()[:8]}"


def cases_in_folder(folder: Path, out: Path, read_options: Mapping[str, Any]) -> list[CohortCase]:
    """Each case, once, with the segmentations beside it."""
    found = find_cases(folder, **read_options)
    paths = [path for path in found if folder.is_relative_to(out) or not path.is_relative_to(out)]
    readings = readings_beside(paths)
    stands_for = duplicates({path: found[path] for path in paths})
    of_case: dict[Path, list[Reading]] = {path: [] for path in paths if path not in stands_for}
    for path in paths:
        of_case[stands_for.get(path, path)] += readings[path]
    cases = [
        CohortCase(
            _name(path, folder),
            path,
            tuple(dict.fromkeys(each for each in beside if not is_gland(each.reader))),
            companions=Companions(gland_file_among(beside)),
            title=title_of(path),
            source=found[path],
        )
        for path, beside in of_case.items()
    ]
    return named_apart(cases)


def readings_beside(paths: Sequence[Path]) -> dict[Path, list[Reading]]:
    """The segmentations that are named for each case, and lie in its folder."""
    readings: dict[tuple[Path, str], list[Reading]] = {_key(path): [] for path in paths}
    beside = (file for parent in {path.parent for path in paths} for file in parent.glob("*"))
    for file in sorted(beside):
        if stem := segmentation_stem(file):
            words = stem.split(".")
            for length in range(len(words), 0, -1):  # The longest name of a case wins.
                if (key := (file.parent, name_key(".".join(words[:length])))) in readings:
                    readings[key].append(Reading(file, ".".join(words[length:])))
                    break
    return {path: readings[_key(path)] for path in paths}


def gland_file_among(beside: Sequence[Reading]) -> Path | None:
    """`p01.gland.seg.nrrd` outlines the gland for all readers, and is nobody's read."""
    return next((each.path for each in beside if is_gland(each.reader)), None)


def unlisted_reads(cases: Sequence[CohortCase]) -> list[Path]:
    """Named readers' segmentations that lie beside a table's cases, and that it leaves out."""
    used = {file for case in cases for file in case.outside_files}
    beside = readings_beside([case.path for case in cases]).values()
    return sorted({each.path for readings in beside for each in readings if each.reader} - used)


def unused_files(folder: Path, cases: Sequence[CohortCase]) -> list[Path]:
    """What could be a case or a segmentation, but was taken for neither."""
    used = {case.path for case in cases} | {file for case in cases for file in case.outside_files}
    used.update(file for c in cases if isinstance(c.source, Source) for file in c.source.files)
    unused = []
    for file in sorted(folder.rglob("*")):
        name, is_hidden = file.name.lower(), "/." in f"/{file.relative_to(folder).as_posix()}"
        is_data = name.endswith(DATA_SUFFIXES) and file.parent not in used
        if file in used or is_hidden or not (is_data or name.endswith(IMAGE_SUFFIXES)):
            continue
        in_result = any((above / RESULT_FILE).exists() for above in file.parents[:2])
        if (name.endswith(_SEGMENTATION_SUFFIX) and name != FOUND_FILE) or not in_result:
            unused.append(file)
    return unused


def named_apart(cases: Sequence[CohortCase]) -> list[CohortCase]:
    """Cases that share a name take as much of their paths as tells them apart."""
    named = list(cases)
    for depth in range(1, max((len(case.path.parts) for case in cases), default=0) + 1):
        uses = Counter(name_key(case.name) for case in named)
        named = [
            replace(case, name="/".join(case.path.parts[-depth:]))
            if uses[name_key(case.name)] > 1
            else case
            for case in named
        ]
    # What still clashes differs only in letter case, which some disks ignore.
    uses = Counter(name_key(case.name) for case in named)
    return [
        replace(case, name=f"{original.name} ({number})") if uses[name_key(case.name)] > 1 else case
        for number, (case, original) in enumerate(zip(named, cases, strict=True), start=1)
    ]


def stem_of(path: Path) -> str:
    return path.name if path.is_dir() else path.stem


def title_of(path: Path) -> str:
    return "" if path.is_dir() else path.stem


def _name(path: Path, cohort: Path) -> str:
    """Subfolders are part of it, so that a case keeps its name when a namesake joins."""
    return "/".join([*path.relative_to(cohort).parts[:-1], stem_of(path)])


def segmentation_stem(file: Path) -> str | None:
    """`p01.AB` for `p01.AB.seg.nrrd` or `p01.AB-label.nii.gz`. Any other image may be a scan."""
    suffix = next((s for s in IMAGE_SUFFIXES if file.name.lower().endswith(s)), None)
    if not suffix or file.name.startswith("."):
        return None
    stem, marks = _SEGMENTATION_MARK.subn("", file.name[: -len(suffix)])
    return stem if marks or suffix == _SEGMENTATION_SUFFIX else None


def _key(path: Path) -> tuple[Path, str]:
    return path.parent, name_key(stem_of(path))
