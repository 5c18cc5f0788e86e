"""Cases of a cohort that are one acquisition in two forms."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..core.errors import ArfiError
from ..core.text import caseless
from . import registry
from .readers import native
from .sources import Source

Cases = Mapping[Path, Source | ArfiError]


def duplicates(cases: Cases) -> dict[Path, Path]:
    """For each case that is to be left out, the case that stands for it.

    A converted file stands for its original, since it holds every option of its conversion.
    The original wins if its data has changed since, or if the cohort's options are meant for it.
    Raw I/Q stands for the displacement that a script made from it.
    """
    sources = {path: source for path, source in cases.items() if isinstance(source, Source)}
    chosen = _results_of_raw_data(sources)
    converted = [path for path in sources if native.is_converted(path)]
    by_fingerprint: dict[str | None, list[Path]] = defaultdict(list)
    for path in sources if converted else ():
        with suppress(OSError):
            by_fingerprint[sources[path].fingerprint].append(path)
    first_conversion: dict[str, Path] = {}
    for path in converted:
        origin = native.attribute(path, "converted_from")  # Release 0.1 did not record it.
        namesakes = [each for each in cases if _stem(each) == _stem(path) and each not in converted]
        originals = namesakes or by_fingerprint[origin]
        if origin and not originals and first_conversion.setdefault(origin, path) != path:
            originals = [first_conversion[origin]]
        if not originals or (other := _final(originals[0], chosen)) == path:
            continue
        is_stale = origin and originals[0] in sources and originals[0] not in by_fingerprint[origin]
        if (is_stale or not _opens(cases[path])) and _opens(cases[other]):
            chosen[path] = other
        else:
            chosen[other] = path
    return {path: _final(path, chosen) for path in chosen}


def _results_of_raw_data(sources: Mapping[Path, Source]) -> dict[Path, Path]:
    """A result that needs the parameter file of a raw plane was made from that plane."""
    owners = {file: path for path, source in sources.items() for file in source.data}
    return {
        path: owners[main]
        for path, source in sources.items()
        for companion in source.plane_files[0][1:]
        if owners.get(main := registry.main_file(companion), path) != path
    }


def _stem(path: Path) -> tuple[Path, str]:
    return path.parent, caseless(path.name if path.is_dir() else path.stem)


def _final(path: Path, chosen: Mapping[Path, Path]) -> Path:
    return _final(chosen[path], chosen) if path in chosen else path


def _opens(source: Source | ArfiError) -> bool:
    with suppress(ArfiError):
        if isinstance(source, Source):
            source.read().close()
            return True
    return False
