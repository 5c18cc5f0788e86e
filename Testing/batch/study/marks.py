"""Outlines made by rule, and the rows that a cohort would give them."""

import numpy as np

from ARFIDisplacementLib.batch.outlines import centre_mm, shared_volumes_mm3
from ARFIDisplacementLib.batch.rows import Row
from ARFIDisplacementLib.core.region import Segment


def box(start, stop, score=None, shape=(24, 24, 24)):
    """Voxels of 1 mm, from `start` up to `stop`."""
    mask = np.zeros(shape, bool)
    mask[tuple(map(slice, start, stop))] = True
    return Segment("Lesion", mask, np.eye(4), score=score)


def bar(start, stop, score=None):
    return box((0, 0, start), (1, 1, stop), score, (1, 1, 100))


def rows_of(case, reads):
    """`reads` are each reader's lesions."""
    drawn = [(reader, each) for reader, lesions in reads.items() for each in lesions]
    shared = shared_volumes_mm3([each for _, each in drawn]).tolist()
    rows = [
        Row(case, reader, status="no lesion", reading=0) for reader in reads if not reads[reader]
    ]
    for number, (reader, each) in enumerate(drawn):
        centre = dict(
            zip(["lesion_x_mm", "lesion_y_mm", "lesion_z_mm"], centre_mm(each), strict=True)
        )
        known = {"reading": 0, "outline": number, "shared_mm3": shared[number], **centre}
        rows.append(Row(case, reader, lesion=f"Lesion {number}", score=each.score, **known))
    return rows
