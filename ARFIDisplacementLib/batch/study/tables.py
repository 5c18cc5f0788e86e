"""The study's CSV files."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean

from ..cases import AGREEMENT_FILE, FROC_FILE, GROUPS_FILE, MATCHES_FILE, READERS_FILE
from ..rows import FINDER, with_own_columns
from ..spreadsheet import write_csv
from .detection import Detection
from .groups import Split
from .reads import Mark
from .statistics import Estimate
from .study import Study

Cells = dict[str, object]
_MATCH_COLUMNS = (
    *("case", "reader", "against", "outcome", "finding", "score", "finding_volume_mm3"),
    *("finding_place", "lesion", "lesion_volume_mm3", "lesion_place"),
    *("overlap", "dice", "distance_mm"),
)


def write_tables(study: Study, split: Split | None, folder: Path) -> list[str]:
    """Write those that have any rows, and give their names."""
    tables = {
        READERS_FILE: [_reader(study, name) for name in study.readers],
        MATCHES_FILE: list(_matches(study)),
        AGREEMENT_FILE: [
            {"reader": each.first, "against": each.second, **each.counts} | _cells(each.estimates)
            for each in study.agreements
        ],
        FROC_FILE: [
            {"reader": name, "score": score, "false_findings_per_patient": x, "sensitivity": y}
            for name, each in study.detections.items()
            if each.froc is not None
            for score, x, y in each.froc.tolist()
        ],
        GROUPS_FILE: list(_groups(study, split)) if split else [],
    }
    columns = {READERS_FILE: ["reader", "sensitivity", "ppv"], MATCHES_FILE: _MATCH_COLUMNS}
    names = [name for name, rows in tables.items() if rows or name in columns]
    for name in names:
        write_csv(tables[name], folder / name, () if tables[name] else columns[name])
    return names


def _cells(estimates: Mapping[str, Estimate]) -> Cells:
    return {
        name + suffix: number
        for name, each in estimates.items()
        for suffix, number in (("", each.value), ("_low", each.low), ("_high", each.high))
    }


def _reader(study: Study, name: str) -> Cells:
    """Agreement is the mean over the other readers, without the reference and the finder."""
    reads = study.reads[name]
    cells: Cells = {"reader": name, "reference": study.reference}
    if detection := study.detections.get(name):
        cells |= detection.counts | _cells(detection.estimates)
    else:
        cells |= _cells(Detection(name, []).estimates)
        cells |= {"cases": len(reads), "findings": sum(map(len, reads.values()))}
    pairs = [
        each.estimates
        for each in study.agreements
        if name in (each.first, each.second)
        and not ({each.first, each.second} - {name}) & {study.reference, FINDER}
    ]
    for measure in ("kappa", "dice", "volume_icc", "cnr_icc"):
        values = [value for each in pairs if (value := each[measure].value) is not None]
        cells[measure] = fmean(values) if values else None
    return cells


def _groups(study: Study, split: Split) -> Iterator[Cells]:
    for name, detection in study.detections.items():
        for group, part in split.of(detection).items():
            cells: Cells = {"reader": name, "column": split.column, "group": group}
            counts, estimates = part.counts, part.estimates
            if not split.is_by_case:
                counts = {key: counts[key] for key in ("cases", "lesions", "true_findings")}
                estimates = {"sensitivity": estimates["sensitivity"]}
            yield cells | counts | _cells(estimates)


def _matches(study: Study) -> Iterator[Cells]:
    """Each reader against the reference. Without one, each reader against each other."""
    if study.reference is not None:
        outcomes = "found", "missed", "false"
        sides = [(name, study.reference, each.cases) for name, each in study.detections.items()]
    else:
        outcomes = "shared", "other only", "reader only"
        sides = [(each.first, each.second, each.cases) for each in study.agreements]
    for reader, against, cases in sides:
        for case in cases:
            pairs = [
                *(
                    (outcomes[each not in case.found], each, case.found.get(each))
                    for each in case.lesions
                ),
                *((outcomes[2], None, each) for each in case.false_findings),
            ]
            for outcome, lesion, finding in pairs or [("no lesion", None, None)]:
                cells: Cells = dict.fromkeys(_MATCH_COLUMNS)
                cells |= {
                    "case": case.case,
                    "reader": reader,
                    "against": against,
                    "outcome": outcome,
                }
                cells |= _pair(lesion, finding)
                mark = lesion or finding
                yield with_own_columns(cells, mark.row.columns if mark else {})


def _pair(lesion: Mark | None, finding: Mark | None) -> Cells:
    cells: Cells = {"score": finding.row.score if finding else None}
    for role, mark in (("lesion", lesion), ("finding", finding)):
        if mark:
            cells[role], cells[f"{role}_place"] = mark.row.lesion, mark.row.place
            cells[f"{role}_volume_mm3"] = mark.volume_mm3
    if lesion and finding:
        cells["overlap"], cells["dice"] = lesion.overlap(finding), lesion.dice(finding)
        cells["distance_mm"] = lesion.distance_mm(finding)
    return cells
