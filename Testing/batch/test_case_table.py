import pytest
from hypothesis import given
from hypothesis import strategies as st

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.batch.case_table import cases_in_table
from ARFIDisplacementLib.batch.cases import CohortCase, named_apart
from ARFIDisplacementLib.review import Reading

CLEAN = """case,reader,segmentation,lesion,background
scans/p1.h5,Zoë,p1.seg.nrrd,Lesion 1,Healthy
scans/p1.h5,AB,ab.seg.nrrd,1,2
p2.h5,,,,
"""


def read(folder, text):
    (folder / "list.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return cases_in_table(folder / "list.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n\n"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("case,reader", "Case,READER"),
        "Our study,,,,\n,,,,\n" + CLEAN,
        CLEAN + CLEAN,
        f"```csv\n{CLEAN}```",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").encode("cp1252"),
    ],
)
def test_tables_as_people_save_them_read_alike(tmp_path, text):
    readings = (
        Reading(tmp_path / "p1.seg.nrrd", "Zoë", "Lesion 1", "Healthy"),
        Reading(tmp_path / "ab.seg.nrrd", "AB", "1", "2"),
    )
    assert read(tmp_path, text) == [
        CohortCase("p1", tmp_path / "scans/p1.h5", readings),
        CohortCase("p2", tmp_path / "p2.h5"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        (CLEAN.replace("background", "backgroud"), "meant to be 'background'"),
        (CLEAN.replace("reader", "lesion"), "two columns"),
        (CLEAN.replace("Lesion 1", "Lesion, left"), "line 2"),
        (CLEAN.replace("Zoë", '"Zoë'), "quotes"),
        (CLEAN + ",AB,x.seg.nrrd,,", "line 5: no acquisition"),
        ("case,path\na,1.h5\nA,2.h5", "another path"),
        ("case,score\na.h5,3+4", "line 2: the score '3\\+4' is not a number"),
        ("case,segmentation,score\na.h5,a.nrrd,3\na.h5,a.nrrd,4", "line 3: .* another score"),
        ("case,lesion\na.h5,Lesion", "'segmentation' column"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(ArfiError, match=f"list.csv.*{cause}"):
        read(tmp_path, text)


def test_paths_match_in_any_letter_case(tmp_path):
    (tmp_path / "p1.h5").touch()
    assert read(tmp_path, "case\nP1.H5")[0].path.samefile(tmp_path / "p1.h5")


@given(st.lists(st.text("aA./\\: é", min_size=1, max_size=4), min_size=1, max_size=6))
def test_any_names_get_folders_of_their_own(tmp_path_factory, names):
    base = tmp_path_factory.getbasetemp()
    cases = [CohortCase(name, base / str(number) / "x.h5") for number, name in enumerate(names)]
    folders = [case.folder_name for case in named_apart(cases)]
    assert len({folder.casefold() for folder in folders}) == len(names)
    assert all((base / folder).resolve().parent == base.resolve() for folder in folders)
