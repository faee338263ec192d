"""Tables in the forms that statistics offices, instruments and exchanges publish."""

import calendar

import numpy as np
import pytest

from seqlab.data import Ambiguous, Given
from tests.data.test_files import DAYS, PAIRS, VALUES, column, pairs_of, read, table, values_of

YEARS = range(1941, 2021)
MONTHS = list(calendar.month_abbr)[1:]
SMALL = np.random.default_rng(1).uniform(0.1, 1, 80).round(2).tolist()
OTHERS = {"Avalia": VALUES, "Borduria": [-value for value in VALUES], "Cantara": SMALL}


def long(line, header, times=YEARS, in_blocks=True):
    cells = [(shop, row) for shop in range(3) for row in range(80)]
    cells = cells if in_blocks else sorted(cells, key=lambda cell: cell[1])
    names = list(OTHERS)
    rows = [
        line.format(name=names[shop], shop=shop + 1, time=times[row], value=OTHERS[names[shop]][row], n=n, row=row)
        for n, (shop, row) in enumerate(cells)
    ]
    return column([header, *rows] if header else rows)


LONG = {
    "blocks": (long("{name},X{shop},{time},{value}", "Place,Code,Year,Harvest"), "Avalia"),
    "by its code": (long("{name},X{shop},{time},{value}", "Place,Code,Year,Harvest"), "X1"),
    "interleaved": (long("{time},{name},{value}", "Year,Place,Harvest", in_blocks=False), "avalia"),
    "numbered shops": (long("{shop},{time},{value}", "Store,Date,Weekly_Sales", DAYS), "1"),
    "numbered and interleaved": (long("{time},{shop},{value}", "Year,Shop,Sales per day", in_blocks=False), "1"),
    "row ids": (long("{n},{time},{name},{value}", "id,date,shop,sales", DAYS, in_blocks=False), "Avalia"),
    "another language": (long("{name};{time};{value}", "Land;Jahr;Ernte"), "Avalia"),
    "no header": (long("{name},{time},{value}", ""), "Avalia"),
    "decimal years": (long("{name},{time}.5,{value}", "shop,time,sales", in_blocks=False), "Avalia"),
    "steps": (long("{name},{row},{value}", "run,step,loss"), "Avalia"),
    "two keys": (
        long("{name},oats,{time},{value}", "Place,Crop,Year,Harvest") + "\n" + long("{name},rye,{time},1", ""),
        "Avalia / oats",
    ),
}


@pytest.mark.parametrize("form", LONG)
def test_a_long_table_asks_which_series_and_reads_that_one(form):
    content, name = LONG[form]
    with pytest.raises(Ambiguous) as raised:
        values_of(content)
    assert raised.value.choice.name == "series"
    assert values_of(content, series=name) == VALUES


def test_a_name_in_the_first_row_of_its_block_covers_the_block():
    rows = [f"{name if n == 0 else ''},{YEARS[n]},{one[n]}" for name, one in OTHERS.items() for n in range(80)]
    assert values_of(column(["Place,Year,Harvest", *rows]), series="Cantara") == SMALL


def test_all_rows_of_a_long_table_can_still_be_joined():
    content = LONG["numbered shops"][0]
    assert len(values_of(content, series="all", order="oldest-first", column="Weekly_Sales")) == 240
    assert len(values_of(LONG["blocks"][0], series="all", order="oldest-first")) == 240


@pytest.mark.parametrize(("name", "months"), [("Month", range(1, 13)), ("Monat", range(1, 13)), ("When", MONTHS)])
def test_months_within_a_year_are_not_several_series(name, months):
    rows = [f"{2000 + n // 12},{months[n % 12]},{value}" for n, value in enumerate(VALUES)]
    assert values_of(column([f"Year,{name},Sales", *rows]), column="Sales") == VALUES


def test_the_page_keeps_the_series_and_the_column_when_the_other_changes():
    given = Given("series", "file", long("{name},{time},{n},{value}", "Place,Year,A,B").encode())
    found = []
    for name, value in (("series", "Avalia"), ("column", "A"), ("column", "B"), ("series", "Cantara")):
        given.read()
        given.choose(name, value)
        given.read()
        found.append(given.data and given.data.arrays["values"].tolist())
    assert found[1:] == [list(range(80)), VALUES, SMALL]


def cells(values):
    return ",".join(map(str, values))


WIDE = {
    "years": (f"Source,Ours\nPlace,{cells(YEARS)},\nA,{cells(SMALL)},\nB,{cells(VALUES)},", {"series": "B"}),
    "a row as the column": (f"Place,{cells(YEARS)}\nA,{cells(SMALL)}\nB,{cells(VALUES)}", {"column": "B"}),
    "the column that a saved run names": (f"Place,{cells(YEARS)}\nA,{cells(VALUES)}", {"column": "all"}),
    "year dot month": (f"Id,{cells(f'{2001 + n // 12}.{n % 12 + 1:02}' for n in range(80))}\nA,{cells(VALUES)}", {}),
    "years, newest first": (f"Place,{cells(YEARS[::-1])}\nA,{cells(VALUES[::-1])}", {}),
    "dressed years": (f"Place,{cells(f'Y{year}' for year in YEARS)}\nA,{cells(VALUES)}", {}),
    "dates": (
        f"Region,Land,Lat,{cells(DAYS)}\n,A,1,{cells(VALUES)}\nx,B,2,{cells(SMALL)}\ny,B,3,{cells(SMALL)}",
        {"series": "A"},
    ),
    "quarters": (
        column(["Year,Q1,Q2,Q3,Q4,Total", *(f"{1990 + n},{cells(VALUES[4 * n :][:4])},9" for n in range(20))]),
        {},
    ),
    "hours": (
        column(["Day,00:00,06:00,12:00,18:00", *(f"{DAYS[n]},{cells(VALUES[4 * n :][:4])}" for n in range(20))]),
        {},
    ),
    "quarters down": (column([f",{cells(YEARS[:20])}", *(f"Q{n + 1},{cells(VALUES[n::4])}" for n in range(4))]), {}),
    "one row": (cells(VALUES), {}),
    "one row of words": (" ".join(map(str, VALUES)), {}),
}


@pytest.mark.parametrize("form", WIDE)
def test_time_across_the_columns_is_read_along_the_rows(form):
    content, choices = WIDE[form]
    assert values_of(content, **choices) == VALUES


def test_a_year_by_month_table_gives_every_month_or_one():
    rows = [f"{year},{cells(range(12 * n, 12 * n + 12))}" for n, year in enumerate(YEARS)]
    content = column(["Lake warmth", f"Year,{cells(MONTHS)}", *rows])
    assert values_of(content) == values_of(content, column="all") == list(range(960))
    assert values_of(column(rows), column="all") == list(range(960))
    assert values_of(content, column="Dec") == list(range(11, 960, 12))


def aligned(line="{0}  {1:9}  {2:5}"):
    return column(line.format(*row) for row in zip(YEARS, VALUES, SMALL, strict=True))


SPACED = {
    "a header": "Year      Level  Other\n" + aligned(),
    "single spaces": "Year Level Other\n" + aligned("{0} {1} {2}"),
    "a title": "Level of the lake\n\nYear      Level  Other\n----  ---------  -----\n" + aligned(),
    "names of two words": "Year      Level  Sea floor\n" + aligned(),
    "comments": "% The Level, in metres, of a lake\n%\n% Year Level Other\n% (a) (m) (m)\n" + aligned() + "\n% End",
    "a header for some columns": "# Level is the third\n#         Level  Other\n" + aligned(),
    "empty cells": "Year  Other      Level\n" + aligned("{0}  {2:5}  {1:9}").replace(f"  {SMALL[9]:5}  ", " " * 9),
    "decimal commas": "Year      Level  Other\n" + aligned().replace(".", ","),
    "places": "Place      Year      Level\n" + aligned("New York   {0}  {1:9}"),
    "dates and times": "Date Time Level\n" + column(f"{day} 12:00 {v}" for day, v in zip(DAYS, VALUES, strict=True)),
    "a remark after some rows": "Year      Level  Other\n" + aligned().replace("\n201", "  Provisional\n201"),
    "names with commas": "% Year, Level, Other\n" + aligned(),
    "a lone quote in a comment": '# Gauge,"A\nYear,Level\n' + aligned("{0},{1}"),
    "order numbers": "Order,Level\n" + aligned("#{0},{1}"),
    "a hash before commas": "# Made by us, in 2020\n# Level,Other\n" + aligned("{1},{2}"),
    "comments among commas": "#, a, b\nYear,Level\n" + aligned("{0},{1}").replace("\n1950", "\n# New gauge\n1950"),
}


@pytest.mark.parametrize("form", SPACED)
def test_spaces_and_comments_give_the_named_column(form):
    assert values_of(SPACED[form], column="level") == VALUES


@pytest.mark.parametrize(
    "above",
    ["# Gaps in level are filled", "# The level of", "level of water", "# level, raw, final\n# See our notes too"],
)
def test_a_sentence_above_the_data_never_names_its_columns(above):
    with pytest.raises(Ambiguous, match="give a column's number"):
        values_of(f"{above}\n{aligned()}", column="level")
    assert values_of(f"{above}\n{aligned()}", column="2") == VALUES


def test_row_numbers_before_three_digits_are_not_thousands():
    assert values_of(column(f"{n} {100 + n * n % 900}" for n in range(1, 81)))[:3] == [101, 104, 109]


def test_a_stock_export_offers_its_prices_and_not_its_ticker():
    rows = column(f"{day},{value},{small}" for day, value, small in zip(DAYS, VALUES, SMALL, strict=True))
    with pytest.raises(Ambiguous) as raised:
        values_of("Price,Close,Open\nTicker,ZZQ,ZZQ\nDate,,\n" + rows)
    assert list(raised.value.choice.options) == ["Close", "Open"]
    two = "Price,Close,Close,Open,Open\nTicker,AAA,ZZQ,AAA,ZZQ\nDate,,,,\n" + rows.replace("\n", ",1,2\n") + ",1,2"
    assert values_of(two, column="Close ZZQ") == SMALL


@pytest.mark.parametrize(
    ("written", "given"),
    [
        ("9999", "9999"),
        ("9999.0", "9999"),
        ("0", "0"),
        ("M", "m"),
        ("no data", "no data"),
        ("***", "***"),
        ("-1", "-1,0"),
    ],
)
def test_any_given_gap_code_is_honoured(written, given):
    data = read("series", table([written] * 45 + SMALL, np.datetime64("2020-01-01") + np.arange(125)), gaps=given)
    assert data.facts["missing"] == 45 and data.facts["mean"] == pytest.approx(np.mean(SMALL))


@pytest.mark.parametrize("code", ["-9.99", "-9", "99.9", "9999", "-999", "M"])
def test_a_likely_gap_code_is_asked_about(code):
    with pytest.raises(Ambiguous) as raised:
        values_of(table([code, code, *SMALL[2:]]))
    assert code in raised.value.choice.options


def test_nines_among_their_neighbours_are_values():
    assert values_of(table([-9.9, 99.9, *range(-8, 70)]))[:2] == [-9.9, 99.9]


def test_several_gap_codes_can_be_given():
    assert read("series", table(["M", -7, *SMALL[2:]]), gaps="M;-7").facts["missing"] == 2


def test_a_choice_without_effect_gets_a_note():
    notes = read("series", table(), gaps="banana", sheet="Two").facts["notes"]
    assert "'banana' matches no cell" in notes[0] and "'sheet=Two' had no effect" in notes[1]


def test_a_gap_code_leaves_out_pairs():
    assert pairs_of(column(map("\t".join, [*PAIRS, ("lost", "unknown")])), gaps="unknown") == PAIRS


MONTHLY = [(2000 + n // 12, n % 12 + 1, value) for n, value in enumerate(VALUES)]
IN_PARTS = {
    "years falling, months rising": ["Year,Month,V", *map(cells, sorted(MONTHLY, key=lambda row: -row[0]))],
    "days, newest first": ["YEAR,MO,DY,V", *[f"{d:%Y,%m,%d},{v}" for d, v in zip(DAYS, VALUES, strict=True)][::-1]],
    "hours beside dates": ["date,hr,V", *[f"{DAYS[n // 24]},{n % 24},{v}" for n, v in enumerate(VALUES)][::-1]],
    "Chinese dates": ["When,V", *(f"{year}年{month}月,{value}" for year, month, value in MONTHLY[::-1])],
    "the day of the export": ["Updated,When,V", *(f"12/03/24,{y}-{m:02},{v}" for y, m, v in MONTHLY[::-1])],
    "German months": ["Jahr;M;V", *(f"{y};{'Januar' if m == 1 else 'M' * m};{v}" for y, m, v in MONTHLY)],
    "flags": ["When,V", *(f"{y}-{m:02},{v}{['', '*', ' p'][m % 3]}" for y, m, v in MONTHLY)],
    "a repeated header": ["Year,V", *(f"{1900 + n},{v}" + "\nYear,V" * (n == 40) for n, v in enumerate(VALUES))],
}


@pytest.mark.parametrize("form", IN_PARTS)
def test_time_is_found_however_the_columns_give_it(form):
    assert values_of(column(IN_PARTS[form]), column="V") == VALUES


def test_shops_numbered_like_years_are_columns():
    with pytest.raises(Ambiguous) as raised:
        values_of(column(["Date,2001,2002,2003", *(f"{d},{v},1,2" for d, v in zip(DAYS, VALUES, strict=True))]))
    assert list(raised.value.choice.options) == ["2001", "2002", "2003"]


def test_a_tax_year_is_not_read_as_a_calendar_year():
    rows = [f"{year},{cells(VALUES[:12])}" for year in YEARS]
    with pytest.raises(Ambiguous, match="Time runs across"):
        values_of(column([f"Year,{cells(MONTHS[3:] + MONTHS[:3])}", *rows]))


def test_a_gap_code_may_also_name_a_column():
    rows = [f"{year} {month} {'MM' if n == 3 else value}" for n, (year, month, value) in enumerate(MONTHLY)]
    assert read("series", column(["#YY MM V", *rows]), gaps="MM", column="V").facts["missing"] == 1
