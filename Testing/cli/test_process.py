import gzip
import hashlib
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import scipy.io

from ARFIDisplacementLib import Result, Volume, process, read
from ARFIDisplacementLib.core.acquisition import BMode
from ARFIDisplacementLib.core.fan import Fan
from ARFIDisplacementLib.estimators.network import MODELS_FOLDER
from ARFIDisplacementLib.formats.readers import native
from Testing.pipeline.ensemble.echoes import LONG_MS, acquire, drifting, recovering

TARGET_DEG, TARGET_LATERAL_MM, TARGET_DEPTH_MM, RADIUS_MM = 24.3, 0.9, 11.3, 10
BACKLASH_DEG = 3
DISK_UM_PER_MM = 6.21
ARFI = sys.executable, "-m", "ARFIDisplacementLib.cli"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def on_the_cylinder(angle_deg, lateral_mm, depth_mm):
    angle_rad, radius_mm = np.radians(angle_deg), RADIUS_MM + depth_mm
    return np.broadcast_arrays(
        radius_mm * np.sin(angle_rad), radius_mm * np.cos(angle_rad), lateral_mm
    )


TARGET_RAS = np.array(on_the_cylinder(TARGET_DEG, TARGET_LATERAL_MM, TARGET_DEPTH_MM))


def target(fan, plane):
    at_ras = on_the_cylinder(fan.angle_deg[plane], fan.lateral_mm[:, None], fan.depth_mm)
    return np.exp(-np.sum((np.stack(at_ras, axis=-1) - TARGET_RAS) ** 2, axis=-1) / 0.5)


@pytest.fixture(scope="module")
def target_file(tmp_path_factory):
    """A spot that moves and shines. B-mode is swept back, on other axes, with backlash."""
    angle_deg = np.arange(17, 31.0) + np.random.default_rng(0).uniform(-0.2, 0.2, 14)
    case = acquire(
        lambda fan, plane, ms: 10 * target(fan, plane) * (ms > 0),
        (-0.7, 0.5),
        angle_deg=angle_deg,
        lines=40,
        samples=70,
    )
    swept_back = Fan(np.arange(33, 15, -0.8), np.arange(-1, 4, 0.2), np.arange(8, 15, 0.1), 10.0)
    misread = replace(swept_back, angle_deg=swept_back.angle_deg - BACKLASH_DEG)
    bmode = BMode(misread, lambda plane: 1 + 100 * target(swept_back, plane))
    path = tmp_path_factory.mktemp("target") / "target.h5"
    native.write(replace(case, bmode=bmode), path)
    return path


@pytest.fixture
def case_file(tmp_path):
    native.write(acquire(drifting(recovering()), LONG_MS), tmp_path / "case.h5")
    return tmp_path / "case.h5"


def read_by_hand(path):
    """From the NRRD specification alone."""
    header, _, data = path.read_bytes().partition(b"\n\n")
    field = dict(line.split(": ", 1) for line in header.decode().splitlines() if ": " in line)
    assert (field["type"], field["endian"], field["encoding"]) == ("float", "little", "gzip")
    assert field["space"] == "left-posterior-superior"
    vectors = f"{field['space directions']} {field['space origin']}".split()
    ijk_to_lps = np.array([vector.strip("()").split(",") for vector in vectors], float).T
    shape = [int(size) for size in field["sizes"].split()][::-1]
    values = np.frombuffer(gzip.decompress(data), "<f4").reshape(shape)
    return values, ijk_to_lps * [
        [-1],
        [-1],
        [1],
    ]


def read_by_mrml(path):
    slicer = pytest.importorskip("slicer")
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkCommonMath import vtkMatrix4x4

    node, matrix = slicer.vtkMRMLScalarVolumeNode(), vtkMatrix4x4()
    storage = slicer.vtkMRMLVolumeArchetypeStorageNode()
    storage.SetFileName(str(path))
    assert storage.ReadData(node)
    node.GetIJKToRASMatrix(matrix)
    image = node.GetImageData()
    array = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1])
    return array.copy(), np.reshape(matrix.GetData(), (4, 4))[:3]


@pytest.mark.parametrize("reader", [read_by_hand, read_by_mrml])
def test_a_point_target_lies_within_half_a_voxel(run_arfi, target_file, tmp_path, reader):
    offset = f"bmode_angle_offset_deg={BACKLASH_DEG}"
    run_arfi("process", target_file, "--out", tmp_path, "--method", "both", "--set", offset)
    for name in ("displacement_cnn", "displacement_loupas", "bmode"):
        array, ijk_to_ras = reader(tmp_path / f"{name}.nrrd")
        assert np.isnan(array[0, 0, 0])
        weight = np.nan_to_num(np.maximum(array - 0.6 * np.nanmax(array), 0))
        centre = [np.average(index, weights=weight) for index in np.indices(array.shape)[::-1]]
        assert np.linalg.norm(ijk_to_ras @ [*centre, 1] - TARGET_RAS) < 0.1, name


def plane_through_disk(values_um, lateral_mm, depth_mm):
    """The slope across the disk, and the RMS about the plane."""
    across_mm, down_mm = np.broadcast_arrays(lateral_mm + 0.8, depth_mm - 22.6)
    on_disk = np.hypot(across_mm, down_mm) < 7
    # By the last frame the disk has also moved sideways, out of part of its speckle.
    assert np.isfinite(values_um[on_disk]).mean() > 0.75
    on_disk &= np.isfinite(values_um)
    design = np.column_stack([across_mm[on_disk], down_mm[on_disk], np.ones(on_disk.sum())])
    terms, squares, *_ = np.linalg.lstsq(design, values_um[on_disk])
    return abs(terms[0]), np.sqrt(squares[0] / on_disk.sum())


def test_the_real_disk_has_its_slope_in_both_methods(run_arfi, shared_data, tmp_path):
    disk = shared_data / "rotating_disk.h5"
    run_arfi("process", disk, "--time-ms", 0, "--method", "both", "--out", tmp_path)
    result, rms_um = Result.load(tmp_path), {}
    for method in ("cnn", "loupas"):
        _, anterior_mm, superior_mm = result.grid.axes_ras
        values_um = Volume.read(tmp_path / f"displacement_{method}.nrrd").array[..., 0]
        depth_mm = anterior_mm - result.fan.probe_radius_mm
        slope, rms_um[method] = plane_through_disk(values_um, superior_mm[:, None], depth_mm)
        assert slope == pytest.approx(DISK_UM_PER_MM, rel=0.03)
    assert rms_um["cnn"] < 4.6 < rms_um["loupas"]


@pytest.mark.parametrize("tracking", ["anchored", "progressive"])
def test_the_real_disks_slope_grows_linearly_through_all_frames(shared_data, tracking):
    disk = read(shared_data / "rotating_disk.h5")
    result = process(disk, method="both", all_times=True, tracking=tracking)
    axes_mm = disk.fan.lateral_mm[:, None], disk.fan.depth_mm
    for method in result.methods:
        maps_um = [result.samples(method, ms)[0] for ms in result.times_ms]
        slopes = [plane_through_disk(values_um, *axes_mm)[0] for values_um in maps_um]
        frames = np.arange(1, 8)
        if method == "cnn":
            np.testing.assert_allclose(slopes, DISK_UM_PER_MM * frames, rtol=0.03)
        per_frame = slopes @ frames / (frames @ frames)
        np.testing.assert_allclose(slopes, per_frame * frames, rtol=0.03)
        # The matched box is several mm wide here, and any such box reads this slope a little high.
        tolerance = 0.05 if method == "loupas_matched" else 0.03
        assert per_frame == pytest.approx(DISK_UM_PER_MM, rel=tolerance)


def test_defaults_write_the_documented_files_and_say_what_was_done(run_arfi, case_file, tmp_path):
    ran = run_arfi("process", case_file, "--out", tmp_path / "résultat 1")
    names = (
        "bmode.nrrd cause.nrrd confidence.nrrd correlation.nrrd displacement_cnn.nrrd result.h5 "
        "std_cnn.nrrd"
    )
    assert sorted(path.name for path in tmp_path.glob("résultat 1/[!.]*")) == names.split()
    for said in (names, "0.5 ms", "on: a line fitted"):
        assert said in ran.stdout
    assert (ran.exit_code, ran.stderr) == (0, "")


def test_another_model_is_run_and_recorded_without_its_folder(run_arfi, case_file, tmp_path):
    model = shutil.copy(MODELS_FOLDER / "cnn_line.onnx", tmp_path / "mine.onnx")
    run_arfi("process", case_file, "--out", tmp_path / "out", "--model", model)
    result = Result.load(tmp_path / "out")
    assert result.provenance.model_sha256 == {"cnn": hashlib.sha256(model.read_bytes()).hexdigest()}
    assert not np.allclose(result.samples("cnn"), process(read(case_file)).samples("cnn"))
    settings = Volume.read(tmp_path / "out/displacement_cnn.nrrd").notes["settings"]
    assert '"model": "mine.onnx"' in settings


def test_a_duke_result_is_converted_without_estimation(run_arfi, shared_data, tmp_path):
    source = shared_data / "fem_result.mat"
    ran = run_arfi("process", source, "--out", tmp_path, "--time-ms", 2)
    assert "taken from the file" in ran.stdout
    expected_um = scipy.io.loadmat(source)["arfidata"][..., 1].T
    stored_um = Result.load(tmp_path).samples("imported")[0]
    np.testing.assert_allclose(stored_um, expected_um, rtol=0, atol=0.001)  # As results are stored.
    written_um = Volume.read(tmp_path / "displacement_imported.nrrd").array
    assert np.nanmax(written_um) == pytest.approx(expected_um.max(), rel=0.02)


@pytest.fixture
def earlier_run(run_arfi, case_file, tmp_path):
    """A folder, which the test must leave as it is."""
    run_arfi("process", case_file, "--out", folder := tmp_path / "out", "--method", "loupas")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    yield folder
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--time-ms", 50], "case.h5: The time 50 ms is outside"),
        (["--spacing-mm", 0.001], "case.h5: A spacing of 0.001 mm"),
        (["--spacing-mm", "nan"], "spacing_mm must be a number from"),
        (["--set", "conjugate=true"], "--set conjugate=false"),
    ],
)
def test_an_error_is_one_line_and_harms_nothing(run_arfi, case_file, earlier_run, options, message):
    ran = run_arfi("process", case_file, "--out", earlier_run, *options)
    assert (ran.exit_code, ran.stdout, ran.stderr.count("\n")) == (1, "", 1)
    assert message in ran.stderr


def test_a_failed_first_run_leaves_no_folder(run_arfi, case_file, tmp_path):
    run_arfi("process", case_file, "--out", tmp_path / "new", "--time-ms", 50)
    assert not (tmp_path / "new").exists()


@posix_only
@pytest.mark.parametrize(
    ("options", "limit_bytes"),
    [(["--all-times"], 100_000), (["--spacing-mm", "0.02"], 200_000)],
    ids=["in result.h5", "in a volume"],
)
def test_a_full_disk_is_one_line_and_harms_nothing(case_file, earlier_run, options, limit_bytes):
    import resource

    ran = subprocess.run(
        [*ARFI, "process", case_file, "--out", earlier_run, "--method", "loupas", *options],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes, limit_bytes)),
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, ran.stderr.count("\n")) == (1, 1), ran.stderr
    assert "does not allow so large a file" in ran.stderr


@posix_only
def test_ctrl_c_is_one_line_and_harms_nothing(run_arfi, case_file, earlier_run, monkeypatch):
    write = Volume.write

    def interrupted(volume, path, **options):
        write(volume, path, **options)
        if path.name == "bmode.nrrd":
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Volume, "write", interrupted)
    ran = run_arfi("process", case_file, "--out", earlier_run)
    assert (ran.exit_code, ran.stderr) == (130, "Interrupted. Earlier results are intact.\n")


def test_help_loads_no_numerical_library():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", *ARFI[1:], "--help"], capture_output=True, text=True
    )
    assert "process" in ran.stdout
    assert "numpy" not in ran.stderr
