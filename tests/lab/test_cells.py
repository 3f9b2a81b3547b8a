import pytest

from ncabook.lab.cells import capped


@pytest.mark.parametrize(
    "code",
    [
        "UPDATES = 500",
        "UPDATES: int = 500",
        "SIZE, UPDATES = 16, 500",
        "UPDATES = 2\nUPDATES *= 250",
        "for UPDATES_TRIED in [1]:\n    other = UPDATES = 500",
        "def fit(updates):\n    globals()['UPDATES'] = updates\nfit(updates=500)",
    ],
)
def test_a_lab_s_updates_are_capped_however_they_are_written(code):
    for most, expected in ((3, 3), (900, 500), (None, 500)):
        names = {}
        exec(capped(code, most, "cell"), names)
        assert names["UPDATES"] == expected
