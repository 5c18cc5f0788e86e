import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.formats.sidecar.tables import read_column


def angles_in(folder, text, column=None):
    (folder / "angles.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_column(folder / "angles.csv", "angle", column)


@pytest.mark.parametrize(
    "text",
    [
        "-1.5\n0\n2.25",
        "−1.5\n0\n2.25",
        "-1.5, 0, 2.25\n",
        "  -1.5000000e+00   0.0000000e+00   2.2500000e+00\n",
        "\ufeffAngle\r\n\r\n−1.5°\r\n0°\r\n+2.25°\r\n\r\n",
        "Winkel\n-1,5\n0\n2,25\n",
        '"-1,5"\n"0"\n"2,25"\n',
        "Encoder angles, run 3\n\nTime (s);ANGLE (°)\n0,1;-1,5\n;\n0,2;0\n0,3;2,25\n",
        "平面\t角度\n1\t-1.5\n2\t0\n3\t2.25\n",
        "# time [s] angle [deg]\n0.1  -1.5\n0.2   0\n# paused\n0.3   2.25\n",
        "file,theta\na 1.bin,-1.5\na 2.bin,0\na 3.bin,2.25\n",
        "plane,time,angle\n-,s,deg\n1,0.1,-1.5\n2,0.2,0\n3,0.3,2.25\n",
        "Plane;Time;Winkel\n1;0,1;-1,5\n2;0,2;0\n3;0,3;2,25\n",
        "\uff0d\uff11\uff0e\uff15\n0\n2.25\n",
        "plane,angle\n3,2.25\n1,-1.5\n2,0\n",
        "plane,angle\n-,deg\n3,2.25\n1,-1.5\n2,0\n",
        "Angle\r\n-1.5\r\n0\r\n2.25\r\n".encode("utf-16"),
        "Winkel\n-1,5°\n0°\n2,25°\n".encode("cp1252"),
        "T (°C);Position (°)\n20;-1,5\n21;0\n22;2,25\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    assert angles_in(tmp_path, text) == [-1.5, 0, 2.25]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,5\n1,5\n2,5\n", "decimal mark or a separator"),
        ("0,5°\n1,5° \n2,5°\n", "decimal mark or a separator"),
        ("0.1;5\n0.2;6\n", "angle_column"),
        ("set angle;read angle\n0;0.1\n1;1.1\n", "angle_column"),
        ("angle\n1\nn/a\n3\n", "line 3 has 'n/a'"),
        ("plane;angle\n1;5\n2;\n3;7\n", "line 3"),
        ("angle\nNaN\n2\n3\n", "line 2 has 'NaN'"),
        ("angle\n(1.5)\n2\n3\n", "line 2"),
        ("plane,time,angle\n1,0.1,\n2,0.2,6\n3,0.3,7\n", "line 2"),
        ("plane,time_s\n1,0.25\n2,0.75\n", "none of the columns"),
        ("angle\n", "no numbers"),
        ("temp_degC,position\n20,0.5\n21,1.5\n", "angle_column"),
        ("angle (counts)\n0\n10\n", "encoder's own units"),
    ],
)
def test_an_ambiguous_table_is_refused(tmp_path, text, cause):
    with pytest.raises(ArfiError, match=rf"angles\.csv: .*{cause}"):
        angles_in(tmp_path, text)


@pytest.mark.parametrize(
    ("header", "quantity", "scale"),
    [
        ("angle_rad", "angle", math.degrees(1)),
        ("# Angle [radians]", "angle", math.degrees(1)),
        ("angle\nrad", "angle", math.degrees(1)),
        ("time (s)", "time", 1e3),
        ("time/µs", "time", 1e-3),
        ("lateral (cm)", "lateral", 10),
        ("depth_m", "depth", 1e3),
    ],
)
def test_a_unit_in_the_header_is_converted_once(tmp_path, header, quantity, scale):
    (path := tmp_path / "axis.csv").write_text(f"{header}\n1\n2\n", "utf-8")
    for stated in (None, scale):
        assert read_column(path, quantity, scale=stated) == pytest.approx([scale, 2 * scale])
    with pytest.raises(ArfiError, match="different units"):
        read_column(path, quantity, scale=7)


@pytest.mark.parametrize("column", [1, "ΓΩΝΊΑ"])
def test_the_column_can_be_named(tmp_path, column):
    assert angles_in(tmp_path, "Γωνία;t\n0;5\n1;6\n", column) == [0, 1]


@settings(max_examples=100)
@given(
    hundredths=st.lists(st.integers(-36000, 36000), min_size=2, max_size=6),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    columns=st.permutations(["Angle_deg", "Time"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    title=st.sampled_from([[], ["Sweep of 3 May"], ["# exported", ""]]),
)
def test_any_layout_gives_the_same_angles(
    tmp_path_factory, hundredths, marks, columns, newline, title
):
    angles = [value / 100 for value in hundredths]
    rows = [{"Angle_deg": f"{a:g}", "Time": f"{i / 4:g}"} for i, a in enumerate(angles)]
    body = [marks[0].join(row[c].replace(".", marks[1]) for c in columns) for row in rows]
    text = newline.join([*title, marks[0].join(columns), *body])
    assert angles_in(tmp_path_factory.mktemp("table"), text) == angles
