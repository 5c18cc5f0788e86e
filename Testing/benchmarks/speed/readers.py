"""Opening a case in each format, and reading eight frames of every plane on all cores."""

import json
import shutil
from functools import partial
from importlib.util import find_spec

import h5py
import numpy as np

from ARFIDisplacementLib import Acquisition, read
from ARFIDisplacementLib.executors.threads import for_each

from . import files
from .timing import NOT_INSTALLED, duration, once, table, warm

# The references, the frames around 0.5 ms and the last ones, asked for in turn.
FRAME_GROUPS = ([0, 1], [7, 8, 9], [47, 48, 49])
_GZIP = {"compression": "gzip", "shuffle": True}
_CHUNKED = "Native, chunked by h5py"
_WRITERS = {
    _CHUNKED: partial(files.native, chunks=True),
    "Native, gzip, chunked by h5py": partial(files.native, chunks=True, **_GZIP),
    "Native, gzip, a chunk a frame": partial(files.native, chunks="frame", **_GZIP),
    "Siemens SWIF": files.swif,
    "Verasonics QIBA (v7.3)": files.qiba,
    "USTB UFF": files.uff,
    "NumPy I/Q": files.npy,
    "NumPy RF, 40 MHz": files.rf,
    "MAT v7 I/Q, compressed": partial(files.mat, version="7"),
    "MAT v7.3 I/Q, compressed": partial(files.mat, version="7.3"),
    "Duke results (v7.3)": partial(files.duke_result, version="7.3"),
    "Duke B-mode": files.duke_bmode,
}


def run(bench):
    sizes = bench.sizes.values()
    rows = [["Native, as we write it", *(_timed(bench.native_file(size), {}) for size in sizes)]]
    rows += [[name, *(_cell(bench, name, size) for size in sizes)] for name in _WRITERS]
    plain = (duration(_plain_read_s(_folder(bench, _CHUNKED, size))) for size in sizes)
    rows.insert(2, ["A plain read of the chunks that this needs", *plain])
    return table(["Format", *bench.sizes], rows)


def _cell(bench, name, size):
    if "v7.3" in name and not find_spec("hdf5storage"):
        return NOT_INSTALLED
    folder = _folder(bench, name, size)
    options = folder.with_suffix(".json")
    if not options.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        written = _WRITERS[name](folder, bench.acquisition(size))
        options.write_text(json.dumps(written, default=lambda v: np.asarray(v).tolist()))
    return _timed(folder, json.loads(options.read_text()))


def _folder(bench, name, size):
    return bench.inputs / f"{''.join(filter(str.isalnum, name))}_{size}"


def _plain_read_s(folder):
    """In the file's order. The chunks' places are looked up before, and their bytes are dropped."""
    found, frames = [], np.concatenate(FRAME_GROUPS)
    with h5py.File(folder / "case.h5") as file:
        file["arfi/iq"].id.chunk_iter(found.append)
        step = file["arfi/iq"].chunks[1]
    firsts = set(frames // step * step)
    needed = sorted((c.byte_offset, c.size) for c in found if c.chunk_offset[1] in firsts)

    def read_chunks():
        with (folder / "case.h5").open("rb", buffering=0) as file:
            for offset, size in needed:
                file.seek(offset)
                file.read(size)

    warm(folder / "case.h5")
    return once(read_chunks)


def _timed(path, options):
    files = path.iterdir() if path.is_dir() else [path]
    for file in {file.stat().st_ino: file for file in files}.values():
        warm(file)
    return duration(once(lambda: _read_all(read(path, **options))))


def _read_all(case):
    def read_plane(plane):
        read_frames = case.read_iq if isinstance(case, Acquisition) else case.read_displacement
        if read_frames:
            for frames in FRAME_GROUPS:
                read_frames(plane, frames)
        else:
            case.bmode.read_envelope(plane)

    for_each(read_plane, range(case.fan.shape[0]))
