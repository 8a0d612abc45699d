import pandas as pd
import pytest

from btlasso.report.spreadsheet import write_csv


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_formulas_become_text_and_numbers_stay_numbers(tmp_path, dtype):
    names = pd.Series(["=cmd", "+1", "-A", "@x", "Köln", 'a,"b"'], dtype=dtype)
    frame = pd.DataFrame({"item": names, "=gap": [-0.1, -2e-9, 0, 1, 1234.56789, None]})
    before = frame.copy()
    write_csv(frame, tmp_path / "table.csv")
    back = pd.read_csv(tmp_path / "table.csv")
    assert list(back.columns) == ["item", "'=gap"]
    assert list(back["item"]) == ["'=cmd", "'+1", "'-A", "'@x", "Köln", 'a,"b"']
    assert back["'=gap"].equals(frame["=gap"])
    assert (tmp_path / "table.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert frame.equals(before)


def test_labels_in_the_index_are_written(tmp_path):
    write_csv(pd.DataFrame({"x": [-1]}, pd.Index(["=a"], name="item")), tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text("utf-8-sig") == "item,x\n'=a,-1\n"


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(UnicodeEncodeError):
        write_csv(pd.DataFrame({"item": ["a", "\ud800"]}, dtype=object), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
