import numpy as np
import pytest

from governance.starters.mortgages import RAISE_PER_YEAR, generate_mortgages


def test_seniority_drives_salary_and_sector_stands_in_for_sex():
    frame = generate_mortgages(4000)
    assert np.polyfit(frame.seniority, frame.salary, 1)[0] == pytest.approx(RAISE_PER_YEAR, rel=0.05)
    assert (frame.sector.isin(["Care", "Retail", "Office"]) == (frame.sex == "Female")).mean() > 0.75
    assert frame.equals(generate_mortgages(4000))
