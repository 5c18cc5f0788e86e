"""A verification as tables of text, the same in the terminal, the panel and the report."""

from typing import NamedTuple

from .record import TUNED_LOUPAS, Verification, title_of
from .verdict import DATA_TITLES, std_judgement

UNSEEN = (
    "Verification cannot see a wrong sound speed, unit or orientation, a push that is narrower "
    "than the tracking beam, or a bias from background motion that is not steady."
)
_DATA_LAYOUTS = {
    "snr_db": "{:.1f} dB",
    "decorrelation": "{:.2%}",
    "clutter_db": "{:.0f} dB",
    "clipped_share": "{:.1%}",
    "background_um_per_ms": "{:.1f} µm/ms",
    "push_um": "{:.1f} µm",
}


class Table(NamedTuple):
    """The first row holds the headings."""

    title: str
    rows: list[list[str]]


def tables_of(found: Verification) -> list[Table]:
    tables = [_methods(found), _data(found), _by_depth(found)]
    return [*tables, _kept(found)] if found.lesion_sizes_mm else tables


def as_text(found: Verification) -> str:
    """The verdict, the tables and the notes, for a font of fixed width."""
    parts = [found.verdict]
    for title, rows in tables_of(found):
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        parts.append("\n  ".join([title, *lines]))
    return "\n\n".join([*parts, "\n".join([*found.notes, UNSEEN])])


def _text(value: float | None, layout: str, missing: str = "-") -> str:
    return missing if value is None else layout.format(value)


def _methods(found: Verification) -> Table:
    rows = [["Method", "Error", "Scale", "Smallest lesion", "Down to", "Own SD"]]
    for method in found.methods:
        kernel = " ({:g} x {:g})".format(*found.tuned_kernel) * (method == TUNED_LOUPAS)
        within = _text(found.within_two_std.get(method), ": two hold {:.1%}")
        rows.append(
            [
                title_of(method) + kernel,
                _text(found.error_um[method], "{:.3g} µm"),
                _text(found.scale[method], "{:.2f}"),
                _text(found.smallest_lesion_mm[method], "{:.1f} mm", "none"),
                _text(found.usable_depth_mm[method], "{:.0f} mm"),
                std_judgement(found, method) + within,
            ]
        )
    return Table(
        f"Methods at {found.time_ms:.3g} ms, from {len(found.processed_planes)} plane(s)", rows
    )


def _data(found: Verification) -> Table:
    rows = [["Figure", "This case", *(f"Training of {title_of(m)}" for m in found.training_ranges)]]
    for name, title in DATA_TITLES.items():
        layout = _DATA_LAYOUTS[name]
        row = [title[0].upper() + title[1:], _text(getattr(found, name), layout, "unknown")]
        for method, ranges in found.training_ranges.items():
            low, high = (_text(limit, layout) for limit in ranges[name])
            place = {True: "inside: ", False: "OUTSIDE: ", None: ""}
            span = f"{low} to {high}" if ranges[name][0] else f"up to {high}"
            row.append(place[found.inside_training[method][name]] + span)
        rows.append(row)
    if snr_db := [each for each in found.snr_db_by_plane if each is not None]:
        span = f"{min(snr_db):.1f} to {max(snr_db):.1f} dB"
        rows.insert(2, ["SNR by plane", span, *[""] * len(found.training_ranges)])
    return Table("The data", rows)


def _by_depth(found: Verification) -> Table:
    rows = [
        ["Depth, mm", *(f"{depth_mm:.0f}" for depth_mm in found.depths_mm)],
        ["SNR, dB", *(_text(each, "{:.0f}") for each in found.snr_db_by_depth)],
    ]
    for method, errors_um in found.error_um_by_depth.items():
        rows.append([f"{title_of(method)}, µm", *(_text(each, "{:.2f}") for each in errors_um)])
    return Table("SNR and error by depth", rows)


def _kept(found: Verification) -> Table:
    rows = [["Method", "Depth", *(f"{size:g} mm" for size in found.lesion_sizes_mm), "Smallest"]]
    for method, by_depth in found.contrast_kept.items():
        smallest_mm = found.smallest_lesion_mm_by_depth[method]
        for depth_mm, kept, size_mm in zip(
            found.lesion_depths_mm, by_depth, smallest_mm, strict=True
        ):
            shares = (_text(each, "{:.0%}") for each in kept)
            smallest = _text(size_mm, "{:.1f} mm", "none")
            rows.append([title_of(method), f"{depth_mm:.0f} mm", *shares, smallest])
    return Table(f"Contrast kept of lesions that move {found.lesion_contrast:.0%} less", rows)
