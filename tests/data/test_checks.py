"""The general checks on a series: a doubt is a question, and a clean table meets none."""

import calendar
import datetime

import numpy as np
import pandas as pd
import pytest

from seqlab.data import Ambiguous, Reading, read_content
from seqlab.settings import InputError
from seqlab.tasks import series
from tests.data.test_files import DAYS, VALUES, column, read, table, values_of

RNG = np.random.default_rng(0)
WARMTH = (12 + 6 * np.sin(np.arange(80) / 6) + RNG.normal(0, 0.7, 80)).round(1).tolist()
COUNTS = RNG.poisson(4, 80).tolist()


def asked(content, **choices):
    with pytest.raises(Ambiguous) as raised:
        read("series", content, **choices)
    return raised.value.choice


def assert_read(content, expected, **choices):
    np.testing.assert_array_equal(values_of(content, **choices), expected)


def with_cells(values, cell, rows=(7, 8, 31, 60)):
    return [cell if row in rows else value for row, value in enumerate(values)]


@pytest.mark.parametrize(
    ("values", "code"),
    [
        *((WARMTH, code) for code in (-200, -32768, -1, 0, 65535, 88.8, -999.25, 1e20)),
        (COUNTS, -1),
        (COUNTS, 99),
        (VALUES, -32768),
    ],
    ids=lambda value: "" if isinstance(value, list) else str(value),
)
def test_a_value_that_repeats_and_lies_apart_is_asked_about(values, code):
    content = table(with_cells(values, code))
    as_value, as_gap = asked(content).options
    assert_read(content, with_cells(values, np.nan), gaps=as_gap)
    assert_read(content, with_cells(values, code), gaps=as_value)


def test_a_second_code_is_a_second_question():
    content = table(with_cells(with_cells(WARMTH, -888), -887, (1, 2)))
    assert list(asked(content, gaps="-888").options) == ["-888;usual", "-888;-887"]
    assert read("series", content, gaps="-888;-887").facts["missing"] == 6
    assert read("series", content, gaps="-888;usual").facts["missing"] == 4


CLEAN_VALUES = {
    "rain": (RNG.exponential(5, 80) * (RNG.random(80) < 0.3)).round(1).tolist(),
    "counts": COUNTS,
    "on and off": [n % 3 // 2 for n in range(80)],
    "one spike": with_cells(WARMTH, 70, [30]),
    "frost": np.rint(5 + 6 * np.sin(np.arange(80) / 4)).tolist(),
    "the same week again": np.resize([20, 21, 22, 24, 32, 44, 39], 80).tolist(),
    "a rate in steps": np.repeat([0.25, 0.5, 1, 1.75, 2.5, 3, 4, 5.25], 10).tolist(),
}


@pytest.mark.parametrize("kind", CLEAN_VALUES)
def test_values_that_only_repeat_or_only_stand_out_are_read(kind):
    assert_read(table(CLEAN_VALUES[kind]), CLEAN_VALUES[kind])


def visits(names=("North", "South"), start=3):
    weeks = [DAYS[0] + datetime.timedelta(7 * week) for week in range(80)]
    first = [(names[0], day, value) for day, value in zip(weeks, WARMTH, strict=True)]
    return first + [(names[1], day + datetime.timedelta(start), value + 30) for _, day, value in first]


SEVERAL = {
    "in blocks": visits(),
    "by date": sorted(visits(), key=lambda row: row[1]),
    "shuffled": [visits()[row] for row in RNG.permutation(160)],
    "one after the other": visits(start=560),
    "numbered": visits(("17", "23")),
    "numbered, by date": sorted(visits(("17", "23")), key=lambda row: row[1]),
    "named like weeks": visits(("W1", "W2")),
    "a short second one": visits()[:92],
}


@pytest.mark.parametrize("form", SEVERAL)
def test_places_are_asked_about_though_their_dates_differ(form):
    content = column(["Site,Date,Nitrate", *(f"{site},{day},{value}" for site, day, value in SEVERAL[form])])
    assert asked(content).name == "series"
    assert_read(content, WARMTH, series=min(row[0] for row in SEVERAL[form]))


def test_groups_without_any_time_are_asked_about():
    content = column(["Site,Nitrate", *(f"{site},{value}" for site, _, value in visits())])
    assert list(asked(content).options) == ["North", "South", "all"]
    assert len(values_of(content, series="all")) == 160


def test_times_that_start_again_without_a_name_are_asked_about():
    for name, first in (("Year", 1950), ("step", 0)):
        assert asked(column([f"{name},V", *(f"{first + n % 40},{v}" for n, v in enumerate(VALUES))])).name == "order"


GERMAN = ["Montag", "Dienstag", "Mittwoch", "Donnerstag", "Freitag", "Samstag", "Sonntag"]
BESIDE = {
    "weekdays": [f"{day:%A}" for day in DAYS],
    "German weekdays": [GERMAN[day.weekday()] for day in DAYS],
    "Russian weekdays": ["пнвтсрчтптсбвс"[2 * day.weekday() :][:2] for day in DAYS],
    "numbered weekdays": [day.weekday() for day in DAYS],
    "Finnish weekdays": ["matiketopelasu"[2 * day.weekday() :][:2] for day in DAYS],
    "months": [f"{day:%b}" for day in DAYS],
    "the weather": RNG.choice(["sun", "rain", "fog"], 80),
    "a flag": with_cells([""] * 80, "E", range(0, 80, 5)),
    "one place": ["Oslo"] * 80,
}


@pytest.mark.parametrize("kind", BESIDE)
def test_a_column_that_names_no_series_is_no_question(kind):
    assert_read(column(["Date,X,V", *map("{},{},{}".format, DAYS, BESIDE[kind], WARMTH)]), WARMTH, column="V")


MONTHS = [f"{2001 + n // 12}{n % 12 + 1:02},{value}" for n, value in enumerate(VALUES)]
YEARS = [f"{2001 + n},{n}.5" for n in range(6)]
TABLES_BELOW = {
    "years under a header": ["When,V", *MONTHS, "", "Whole years", "When,V", *YEARS],
    "years right below": ["When,V", *MONTHS, *YEARS],
    "months below days": [table(), "2000-01,5", "2000-02,6"],
    "months below years": ["Year,V", *(f"{1900 + n},{v}" for n, v in enumerate(VALUES)), *MONTHS[:30]],
    "the same months again": ["When,V", *MONTHS, "When,Other", *MONTHS[:30]],
    "a mean": ["n,V", *(f"{n},{value}" for n, value in enumerate(VALUES)), "Mittel,5.2"],
    "notes": [table(), *(f"Note {n}: about 5,see 1990" for n in range(20))],
}


@pytest.mark.parametrize("form", TABLES_BELOW)
def test_what_follows_a_table_is_left_out_with_its_line(form):
    data = read("series", column(TABLES_BELOW[form]))
    assert data.arrays["values"].tolist() == VALUES
    assert "below the table, from line 8" in data.facts["notes"][0]


ROWS = table().splitlines()
NAMED_MONTHS = [f"{calendar.month_abbr[n % 12 + 1]},{value}" for n, value in enumerate(VALUES)]
MISFITS = {
    "a subtotal": [*ROWS[:20], "Total,5", *ROWS[20:]],
    "a year among days": [*ROWS[:20], "1999,5", *ROWS[20:]],
    "another header": [*ROWS[:20], "Date,Costs", *ROWS[20:]],
    "a cell too many": [*ROWS[:20], ROWS[20] + ",7", *ROWS[21:]],
    "a cell too few": [*ROWS[:20], str(DAYS[19]), *ROWS[21:]],
    "a year as a heading": ["Month,V", *NAMED_MONTHS[:19], "2002,", *NAMED_MONTHS[19:]],
    "a place as a heading": ["Month,V", *NAMED_MONTHS[:19], "North,", *NAMED_MONTHS[19:]],
}


@pytest.mark.parametrize("form", MISFITS)
def test_a_row_that_does_not_fit_stops_the_reading_at_its_line(form):
    with pytest.raises(InputError, match=r"^Line 21 .*pandas") as raised:
        read("series", column(MISFITS[form]))
    assert "quote" not in str(raised.value)


def test_years_among_or_above_months_never_become_values():
    among = [f"{2000 + n // 13},M{n % 13 + 1:02},{value}" for n, value in enumerate(VALUES)]
    with pytest.raises(InputError, match="line 14"):
        read("series", column(["Year,Period,V", *among]))
    with pytest.raises(InputError, match="Line 2 "):
        read("series", column(["Year,V", *(f"{1980 + n},{n}" for n in range(30)), "Month,V", *MONTHS]))


def test_cells_that_touch_stay_in_their_columns():
    rows = [f"{1950 + n}{n % 7:5}{-n:5}{n % 9:5}" for n in range(40)]
    content = column(["Year    A    B    C", *rows, "1990    3**********", "1991    4-1234    5", "", "Divide by 10"])
    assert_read(content, [*(n % 9 for n in range(40)), np.nan, 5], column="C")
    assert values_of(content, column="A")[-2:] == [3, 4]


def test_a_long_run_without_values_ends_the_series_or_is_asked_about():
    data = read("series", table([""] * 15 + VALUES[15:60] + [""] * 20))
    assert data.arrays["values"].tolist() == VALUES[15:60] and "line 62" in data.facts["notes"][1]
    for content in (table(with_cells(VALUES, "", range(20, 50))), column(ROWS[:21] + ROWS[51:])):
        assert asked(content).name == "empty_rows"
        assert_read(content, with_cells(VALUES, np.nan, range(20, 50)), empty_rows="gaps")
        assert_read(content, VALUES[:20] + VALUES[50:], empty_rows="skip")


def test_a_mistyped_year_adds_no_centuries_of_gaps():
    with pytest.raises(Ambiguous, match="after line 80"):
        read("series", table(days=[*DAYS[:79], "2200-02-07"]))


GRIDS = {
    "days": ("D", "%Y-%m-%d"),
    "packed days": ("D", "%Y%m%d"),
    "packed hours": ("h", "%Y%m%d%H"),
    "packed days beside dots": ("h", "%Y%m%d;%H.%M.%S"),
    "packed days beside packed times": ("30min", "%Y%m%d;%H%M"),
    "hours with dots": ("h", "%d/%m/%Y;%H.%M.%S"),
    "minutes with a dot": ("15min", "%d.%m.%Y %H.%M"),
    "minutes with dots apart": ("7min", "%d.%m.%y;%H.%M.%S"),
    "hours with a dot apart": ("h", "%d.%m.%Y;%H.%M"),
    "weeks": ("W", "%d %b %Y"),
    "months": ("MS", "%Y-%m"),
    "months in two columns": ("MS", "%Y;%m"),
    "ends of months": ("ME", "%Y-%m-%d"),
    "quarters": ("QS", "%Y-%m-%d"),
    "years": ("YS", "%Y"),
}


@pytest.mark.parametrize("grid", GRIDS)
def test_a_date_without_a_row_is_a_gap_and_the_dates_go_on(grid):
    step, spelling = GRIDS[grid]
    times = pd.date_range("1999-03-14", periods=83, freq=step)
    header = "Year;Month;V" if spelling == "%Y;%m" else "When;Time;V" if ";" in spelling else "When;V"
    rows = [f"{time:{spelling}};{value}" for time, value in zip(times, WARMTH, strict=False)]
    rows = [row for row in with_cells(rows, "") if row]
    for ordered in (rows, rows[::-1]):
        data = read("series", column([header, *ordered]))
        np.testing.assert_array_equal(data.arrays["values"], with_cells(WARMTH, np.nan))
        assert series.dates_of(data, np.arange(78, 83)).tolist() == times[78:].tolist()
    assert_read(column([header, *rows]), [one for one in with_cells(WARMTH, None) if one], empty_rows="skip")


def test_unix_times_are_dates():
    rows = with_cells([f"{1_700_000_000 + 3600 * n},{value}" for n, value in enumerate(WARMTH)], "")
    assert_read(column(["timestamp,V", *rows]), with_cells(WARMTH, np.nan))


ALL_DAYS, ALL_HOURS = pd.date_range("2021-01-04", periods=200), pd.date_range("2021-01-04", periods=900, freq="h")
ALL_MONTHS = pd.date_range("1990-01-01", periods=240, freq="MS")
SKIPPING = {
    "trading days": ALL_DAYS[ALL_DAYS.day_of_week < 5].delete([10, 47]),
    "closed on Sundays": ALL_DAYS[ALL_DAYS.day_of_week < 6],
    "office hours": ALL_HOURS[(ALL_HOURS.day_of_week < 5) & (ALL_HOURS.hour >= 9) & (ALL_HOURS.hour < 13)],
    "summers": ALL_MONTHS[(ALL_MONTHS.month > 4) & (ALL_MONTHS.month < 10)],
    "trading days with summer time": pd.bdate_range("2021-01-04", periods=90, tz="America/New_York"),
}


@pytest.mark.parametrize("kind", SKIPPING)
def test_a_calendar_that_skips_regularly_stays_as_it_is_and_goes_on_so(kind):
    data, times = read("series", table(WARMTH, SKIPPING[kind][:80])), SKIPPING[kind].tz_localize(None)
    assert data.arrays["values"].tolist() == WARMTH
    assert series.dates_of(data, np.arange(90)).tolist() == times[:90].tolist()


def test_uneven_dates_get_no_gaps():
    assert_read(table(WARMTH, np.datetime64("2020-01-01") + RNG.integers(1, 30, 80).cumsum()), WARMTH)


def test_an_empty_row_inside_a_single_column_is_a_gap():
    content = column(["Sales", "", *with_cells(VALUES, ""), "", ""])
    assert_read(content, with_cells(VALUES, np.nan))
    assert len(values_of(content, empty_rows="skip")) == 76


WEEKS = pd.date_range("2019-11-04", periods=83, freq="7D")  # 2020 has a week 53


@pytest.mark.parametrize("spelling", ["%G-W%V", "%GW%V", "%G-W%V-%u"])
def test_iso_weeks_are_dates(spelling):
    rows = [row for row in with_cells(list(map("{},{}".format, WEEKS.strftime(spelling), WARMTH)), "") if row]
    data = read("series", column(["Week,V", *rows[::-1], "2021,12.5"]))
    np.testing.assert_array_equal(data.arrays["values"], with_cells(WARMTH, np.nan))
    assert series.dates_of(data, np.arange(78, 83)).tolist() == WEEKS[78:].tolist()


UNKNOWN_TIMES = {
    "tax years": [f"{year}/{(year + 1) % 100:02}" for year in range(1940, 2020)],
    "German weeks": WEEKS[:80].strftime("KW %V %G"),
    "half years": [f"{1980 + n // 2} H{n % 2 + 1}" for n in range(80)],
    "French seasons": [f"{('hiver', 'print.', 'été', 'automne')[n % 4]} {2000 + n // 4}" for n in range(80)],
}


@pytest.mark.parametrize("kind", UNKNOWN_TIMES)
def test_times_in_an_unknown_spelling_keep_their_order_and_end_their_table(kind):
    rows = list(map("{},{}".format, UNKNOWN_TIMES[kind], WARMTH))
    for ordered, below in ((rows, "2021,12.5"), (rows[::-1], "Insgesamt,12.5")):
        assert_read(column(["Year,V", *ordered, below]), WARMTH)
    with pytest.raises(InputError, match=r"^Line 21 "):
        read("series", column(["Year,V", *rows[:19], "2020,12.5", *rows[19:]]))


@pytest.mark.parametrize(("name", "first", "step"), [("Date", 44_927, 1), ("timestamp", 1_672_531_200_000, 86_400_000)])
def test_a_spreadsheets_days_and_milliseconds_are_dates(name, first, step):
    rows = with_cells([f"{first + step * n},{value}" for n, value in enumerate(WARMTH)], "")
    data = read("series", column([f"{name},V", *rows]))
    np.testing.assert_array_equal(data.arrays["values"], with_cells(WARMTH, np.nan))
    assert series.dates_of(data, np.array([80]))[0] == np.datetime64("2023-03-22")


@pytest.mark.parametrize(
    ("places", "step", "apart"), [(7, "D", 9), (7, "7D", 0), (7, "h", 0), (12, "MS", 9), (12, "D", 0)]
)
def test_seven_or_twelve_places_that_take_turns_are_asked_about(places, step, apart):
    times = pd.date_range("2001-01-01", periods=30 * places, freq=step)
    values = [round(WARMTH[n // places] + apart * (n % places), 1) for n in range(len(times))]
    names = np.resize(["AL", "MI", "CA", "NY", "TX", "WA", "OR", "UT", "NV", "OH", "FL", "GA"][:places], len(times))
    content = column(["Date,State,V", *map("{},{},{}".format, times, names, values)])
    assert asked(content).name == "series"
    assert_read(content, WARMTH[:30], series="AL")


@pytest.mark.parametrize("kind", ["weekdays", "German weekdays", "Russian weekdays", "numbered weekdays"])
def test_weekdays_are_no_question_though_the_values_follow_them(kind):
    sales = [round(value + 9 * day.weekday(), 1) for day, value in zip(DAYS, WARMTH, strict=True)]
    assert_read(column(["Date,X,V", *map("{},{},{}".format, DAYS, BESIDE[kind], sales)]), sales, column="V")


def test_an_answer_about_a_code_keeps_its_words_in_the_menu():
    content, reading = table(with_cells(WARMTH, -200)), Reading({"gaps": "usual"})
    read_content("series", content.encode(), "file", reading)
    assert reading.offered["gaps"].options == asked(content).options
    assert reading.offered["gaps"].taken == "usual"
