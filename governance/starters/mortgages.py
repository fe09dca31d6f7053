"""A synthetic mortgage portfolio on Spain's Mediterranean coast. No row is a real person or house."""

import numpy as np
import pandas as pd
from scipy.special import expit

from governance.data.rows import Floats, Integers
from governance.domain.water import in_water

# Latitude, longitude, share of the loans, and the usual price of a home in euros.
CITIES = np.array(
    [
        (41.98, 2.82, 0.07, 230_000),  # Girona
        (41.43, 2.12, 0.27, 310_000),  # Barcelona
        (41.15, 1.20, 0.07, 180_000),  # Tarragona
        (39.99, -0.06, 0.06, 140_000),  # Castellón
        (39.47, -0.42, 0.18, 200_000),  # Valencia
        (38.37, -0.53, 0.11, 180_000),  # Alicante
        (37.75, -1.03, 0.08, 140_000),  # Cartagena
        (36.87, -2.46, 0.05, 130_000),  # Almería
        (36.73, -4.46, 0.11, 250_000),  # Málaga
    ]
)
# For each sector: its share among women, its share among men, and its effect on the log-odds of default.
SECTORS = {
    "Care": (0.38, 0.03, 1.0),
    "Retail": (0.32, 0.08, 0.8),
    "Office": (0.24, 0.21, 0.0),
    "Engineering": (0.04, 0.36, -0.5),
    "Transport": (0.02, 0.32, -0.3),
}
# Seniority acts on default only through the salary that it brings.
STARTING_SALARY, RAISE_PER_YEAR, SALARY_SPREAD = 27_000, 1_500, 5_000
LOG_ODDS_PER_EURO_OF_SALARY = -0.00007


def generate_mortgages(rows: int = 12_000, seed: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    is_woman = random.random(rows) < 0.48
    among_women, among_men, sector_effect = np.array(list(SECTORS.values())).T
    sector = np.where(is_woman, *(random.choice(len(SECTORS), rows, p=p) for p in (among_women, among_men)))
    seniority = np.clip(random.normal(11, 4.5, rows), 0, None).round(1)
    age = (21 + seniority + random.gamma(3, 3.5, rows)).astype(int)
    salary = (STARTING_SALARY + RAISE_PER_YEAR * seniority + random.normal(0, SALARY_SPREAD, rows)).round(-2)
    credit_score = np.clip(random.normal(680, 65, rows), 300, 850).astype(int)

    city = random.choice(len(CITIES), rows, p=CITIES[:, 2])
    latitude, longitude = _on_land(city, random)
    price = CITIES[city, 3] * random.lognormal(0, 0.25, rows)
    deposit = (price * random.beta(4, 15, rows)).round(-2)
    loan = (price - deposit).round(-2)
    log_odds = (
        -2.7
        + LOG_ODDS_PER_EURO_OF_SALARY * (salary - salary.mean())
        - 0.014 * (credit_score - 680)
        + 0.000008 * (loan - loan.mean())
        - 0.00002 * (deposit - deposit.mean())
        + sector_effect[sector]
    )
    return pd.DataFrame(
        {
            "application": [f"SYN-{number:06}" for number in range(1, rows + 1)],
            "sex": np.where(is_woman, "Female", "Male"),
            "age": age,
            "sector": np.array(list(SECTORS))[sector],
            "seniority": seniority,
            "salary": salary.astype(int),
            "credit_score": credit_score,
            "deposit": deposit.astype(int),
            "loan_amount": loan.astype(int),
            "latitude": latitude,
            "longitude": longitude,
            "defaulted": (random.random(rows) < expit(log_odds)).astype(int),
        }
    )


def _on_land(city: Integers, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Scatter homes around their cities, drawing again for each one that lands in the water."""
    places = np.empty((len(city), 2))
    pending = np.arange(len(city))
    while len(pending):
        places[pending] = (CITIES[city[pending], :2] + random.normal(0, 0.16, (len(pending), 2))).round(4)
        pending = pending[in_water(places[pending, 1], places[pending, 0], tolerance=0)]
    return places[:, 0], places[:, 1]
