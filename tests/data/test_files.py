"""Files as people save them give the values that were written, or a message that names the cause."""

import datetime
import io
import json
import pickle
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import seqlab
from seqlab.cli import main
from seqlab.data import LARGEST_MB, Ambiguous, Reading, read_content
from seqlab.settings import InputError

VALUES = np.random.default_rng(0).normal(500, 2000, 80).round(2).tolist()
DAYS = [datetime.date(1999, 11, 20) + datetime.timedelta(day) for day in range(80)]
PROSE = "Le café était fermé, « déjà » — ça coûte 5 €.\n" * 40
PAIRS = [(f"the café {number} is open, I said", f"le café {number} est ouvert") for number in range(30)]
EUROPEAN = str.maketrans(",.", ".,")


def read(task, content, **choices):
    return read_content(task, content.encode() if isinstance(content, str) else content, "file", Reading(choices))


def table(values=VALUES, days=DAYS, separator=",", number=str, date=str, header=True):
    rows = [("Date", "Net sales")] * header + [(date(d), number(v)) for d, v in zip(days, values, strict=True)]
    return "".join(separator.join(row) + "\n" for row in rows)


def column(values):
    return "\n".join(map(str, values))


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def values_of(content, **choices):
    return read("series", content, **choices).arrays["values"].tolist()


def pairs_of(content, **choices):
    data = read("pairs", content, **choices)
    parts = [
        ["".join(data.facts[alphabet][i] for i in ids) for ids in np.split(data.arrays[name], data.arrays[ends][1:-1])]
        for name, ends, alphabet in (("source", "source_starts", "alphabet"), ("target", "target_starts", "answers"))
    ]
    return list(zip(*parts, strict=True))


SAME_SERIES = {
    "clean": table(),
    "tabs and old Mac line ends": table(separator="\t").replace("\n", "\r"),
    "decimal commas": table(separator=";", number=lambda v: f"{v:,}".translate(EUROPEAN)),
    "quoted thousands": table(number=lambda v: f'"{v:,}"'),
    "accounting": table(separator="\t", number=lambda v: f"${v:,}" if v > 0 else f"(${-v:,})"),
    "utf-16": table().encode("utf-16"),
    "utf-16 without a mark": table().encode("utf-16-be"),
    "utf-8 with a mark": table(header=False).encode("utf-8-sig"),
    "titles and footers": "Report\nStation,12345\n\n" + table() + ",\nTotal,9\nSource: ours\n",
    "empty rows": table().replace("\n", "\n\n"),
    "a Markdown fence": "```csv\n" + table() + "```\n",
    "JSON Lines": column(
        json.dumps({"day": str(day), "sales": {"net": v}}) for day, v in zip(DAYS, VALUES, strict=True)
    ),
    "R": '"Date" "Net sales"\n' + column(f'"{n + 1}" {DAYS[n]} {value}' for n, value in enumerate(VALUES)),
    "R with semicolons": '"Date";"Sales"\n' + column(f'"{n + 9}";{DAYS[n]};{v}' for n, v in enumerate(VALUES)),
    "R without quotes": "Date\tSales\n" + column(f"{n + 1}\t{DAYS[n]}\t{v}" for n, v in enumerate(VALUES)),
    "R's vector": '"x"\n' + column(f'"{n + 1}" {value}' for n, value in enumerate(VALUES)),
    "R's dates as row names": '"Close"\n' + column(f'"{DAYS[n]}" {value}' for n, value in enumerate(VALUES)),
    "a double-spaced column": column(VALUES).replace("\n", "\n\n"),
    "a comment inside a column": column([*VALUES[:9], "# New gauge", *VALUES[9:]]),
    "sep line": "sep=|\n" + table(separator="|"),
    "one column": column(VALUES),
    "one column of decimal commas": "Sales\n" + column(VALUES).replace(".", ","),
    "one column and a footer": "Sales\n" + column(VALUES) + "\nSource: report of 2020",
    "an unnamed pandas series": ",0\n" + column(f"{n},{v}" for n, v in enumerate(VALUES)),
    "years, newest first": table(VALUES[::-1], range(2020, 1940, -1)),
    "workbook": workbook(Notes=[["Read me"]], Data=[["Title"], [], ["Day", "Sales"], *zip(DAYS, VALUES, strict=True)]),
}


@pytest.mark.parametrize("form", SAME_SERIES)
def test_a_series_is_the_same_however_it_is_saved(form):
    data = read("series", SAME_SERIES[form])
    assert data.arrays["values"].tolist() == VALUES
    assert (data.facts["rows"], data.facts["missing"]) == (80, 0)


@pytest.mark.parametrize(
    "spelling", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d %b %Y", '"%A, %B %d, %Y"', "%Y/%m/%d", "%Y%m%d"]
)
def test_dates_in_any_spelling_put_the_rows_in_order(spelling):
    assert values_of(table(VALUES[::-1], DAYS[::-1], date=lambda day: day.strftime(spelling))) == VALUES


def test_short_years_do_not_reorder_a_series_at_any_pivot():
    months = [datetime.date(1940 + year, 1, 1) for year in range(80)]
    assert values_of(table(days=months, date=lambda day: day.strftime("%b-%y"))) == VALUES


def test_month_dot_year_is_a_date_and_not_a_number():
    months = [f"{n % 12 + 1:02}.{1990 + n // 12}" for n in range(80)]
    assert values_of(table(VALUES[::-1], months[::-1], ";")) == VALUES


def test_a_gap_in_every_other_row_does_not_hide_the_column():
    content = table(["" if n % 2 else n % 7 for n in range(600)], np.datetime64("2020-01-01") + np.arange(600))
    assert read("series", content).facts["missing"] == 300


def test_labels_in_the_first_column_are_the_target():
    data = read("pairs", column(f"{'spam' if n % 3 else 'ham'}\tmessage {n}" for n in range(40)))
    assert (data.facts["rows"], data.facts["answers"]) == (40, ["ham", "spam"])


def test_a_rare_spelling_of_a_label_joins_the_usual_one_but_a_common_one_stays():
    labels = ["Spam.", *["spam", "a", "A"] * 20]
    data = read("pairs", "text,label\n" + column(f"message {n},{label}" for n, label in enumerate(labels)))
    assert data.facts["answers"] == ["A", "a", "spam"] and "'Spam.'" in data.facts["notes"][0]


def test_shuffled_dates_that_fit_two_orders_are_asked_about():
    days = [datetime.date(2020, 1 + n // 10, 1 + n % 10) for n in range(80)]
    order = np.random.default_rng(0).permutation(80)
    content = table([VALUES[n] for n in order], [days[n] for n in order], date=lambda day: day.strftime("%d/%m/%Y"))
    with pytest.raises(Ambiguous, match="--set dates="):
        values_of(content)
    assert values_of(content, dates="day-first", empty_rows="skip") == VALUES


def test_gaps_are_counted_and_left_out_of_the_mean():
    data = read("series", table(["", "NA", "?", *VALUES[3:-1], "#DIV/0!"]))
    assert (data.facts["rows"], data.facts["missing"]) == (80, 4)
    assert data.facts["mean"] == pytest.approx(sum(VALUES[3:-1]) / 76)


@pytest.mark.parametrize(
    ("content", "name", "value", "first"),
    [
        (table(range(1001, 1081), separator=";", number=lambda v: f"{v / 1000:.3f}"), "decimal", "comma", 1001),
        (column(f"{7 + n % 5},{n % 9}" for n in range(1, 80)), "separator", "none", 8.1),
        ("a,b\n" + column(f"{v},{-v}" for v in VALUES), "column", " B ", -VALUES[0]),
        (table([-999, *map(abs, VALUES[1:])]), "gaps", "-999", np.nan),
        (table(days=DAYS[:40] * 2), "order", "oldest-first", VALUES[0]),
        (workbook(A=[[v] for v in VALUES], B=[[-v] for v in VALUES]), "sheet", "b", -VALUES[0]),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_what_is_ambiguous_is_asked_and_the_answer_is_used(content, name, value, first):
    with pytest.raises(Ambiguous) as raised:
        values_of(content)
    assert pickle.loads(pickle.dumps(raised.value)).choice.name == name
    np.testing.assert_equal(values_of(content, **{name: value})[0], first)


@pytest.mark.parametrize(
    ("task", "content", "message"),
    [
        ("series", table(["about 5", *VALUES[1:]]), "'about 5' on line 2"),
        ("series", column(["Sales", 1, "oops", *VALUES]), "'oops' on line 3"),
        ("series", table(["1,5", *VALUES[1:]], separator=";"), "mixes decimal marks"),
        ("series", table(number=lambda v: str(v).replace(".", ",")), "Line 2 has 3 cells"),
        ("series", table(days=[*DAYS[:9], "2000-02-30", *DAYS[10:]]), "line 11, '2000-02-30' is not a date"),
        ("series", "Year,Weight\n" + column(f"{1900 + n},{n} kg" for n in range(80)), "seems to be the time"),
        ("series", table([3] * 80), "constant"),
        ("series", table(VALUES[:9], DAYS[:9]), "too little"),
        ("series", workbook(A=[[1]])[:900], "damaged"),
        ("pairs", 'source,target\n"open,b\n' + "a,b\n" * 30, "Line 2 has a quote"),
        ("text", np.random.default_rng(0).bytes(5000), "binary"),
        ("series", workbook(A=[[1], [2], [3], [4], [5, *[None] * 16382, "x"]]), "Cell XFD5 .* Delete it"),
        ("series", "a,b\n" + "1," * 600_000, "Line 2 has over 1,000,000 characters"),
        ("series", table(number=lambda v: "$5" if v > 0 else "€6"), "mixes units: .* on line 81 and .* on line 78"),
        ("series", "a,b\n" + "c,d\n" * 60, r"line 31, for one, reads 'c \| d'"),
        ("text", b" \n", "empty"),
        ("pairs", json.dumps([{"a": a, "b": b} for a, b in PAIRS], indent=1), "Line 1 is not one whole JSON.*pandas"),
        ("pairs", column([*map(json.dumps, PAIRS), '["cut']), "Line 31 is not one whole JSON"),
        ("pairs", "text,label\n" + "a b,c,d\n" * 30, "Line 2 has 3 cells.*a name.*pandas"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_cannot_be_read_names_its_cause(task, content, message):
    with pytest.raises(InputError, match=message):
        read(task, content)


def test_limits_hold_for_files_uploads_and_unpacked_workbooks():
    too_much, packed = b" " * (LARGEST_MB * 2**20 + 1), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", too_much)
    for content, message in ((too_much, "file has more than"), (packed.getvalue(), "unpacks to more than")):
        with pytest.raises(InputError, match=message):
            read("series", content)
    config = tomllib.loads((Path(__file__).parents[2] / ".streamlit/config.toml").read_text(encoding="utf-8"))
    assert config["server"]["maxUploadSize"] == LARGEST_MB


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_text_is_the_same_in_each_encoding(encoding):
    data = read("text", PROSE.replace("\n", "\r\n").encode(encoding))
    assert "".join(data.facts["alphabet"][number] for number in data.arrays["ids"]) == PROSE


@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("Вчера мы долго гуляли по старому городу и говорили о книгах.", "cp1251"),
        ("Wczoraj długo chodziliśmy po starym mieście i mówiliśmy o książkach.", "cp1250"),
        ("Χθες περπατήσαμε πολύ στην παλιά πόλη και μιλήσαμε για βιβλία.", "cp1253"),
        ("Dün eski şehirde uzun süre dolaştık ve kitaplar hakkında konuştuk.", "cp1254"),
        ("مشينا أمس طويلا في المدينة القديمة وتحدثنا عن الكتب.", "cp1256"),
    ],
    ids=lambda value: value[:6] if value.isascii() else "",
)
def test_a_file_that_is_not_unicode_is_read_with_a_note(line, encoding):
    data = read("text", (line * 30).encode(encoding))
    assert set(data.facts["alphabet"]) == set(line) and f"read as {encoding}" in data.facts["notes"][0]


def test_a_bad_byte_is_replaced_but_a_wrong_encoding_is_refused():
    data = read("text", PROSE.encode().replace(b"caf\xc3\xa9", b"caf\xe9", 1), encoding="utf-8")
    assert "".join(data.facts["alphabet"][number] for number in data.arrays["ids"]) == PROSE.replace("é", "\ufffd", 1)
    assert "1 character, first on line 1" in data.facts["notes"][0]
    with pytest.raises(InputError, match="Line 1 is not valid utf-8"):
        read("text", PROSE.encode("cp1252"), encoding="utf-8")


def test_garbled_names_of_columns_point_to_the_encoding():
    content = table().replace("Net sales", "收盘价").encode("gbk")
    with pytest.raises(InputError, match="encoding"):
        values_of(content, column="收盘价")
    assert values_of(content, column="收盘价", encoding="gbk") == VALUES


@pytest.mark.parametrize("name", ["Größe", "Preço médio", "Temp °C", "Umsatz €", "Månad År", "Ação"])
def test_one_western_word_above_numbers_is_read_right(name):
    assert read("series", column([name, *VALUES]).encode("cp1252")).facts["column"] == name


@pytest.mark.parametrize(
    ("line", "encoding"),
    [("昨日は古い町を歩いて、本について話しました。", "cp932"), ("昨天我们在老城区散步，谈论了很多书。", "gb18030")],
)
def test_east_asian_code_pages_are_found_in_prose(line, encoding):
    assert set(read("text", (line * 60).encode(encoding)).facts["alphabet"]) == set(line)


@pytest.mark.parametrize(
    "content",
    [
        column(f"{a}\t{b}" for a, b in PAIRS),
        "Phrases\n\nMine;Yours\n" + column(f"{a};{b}" for a, b in PAIRS) + "\nMade in 2020",
        ",Target ,SOURCE\n" + column(f'{n},{b},"{a}" ' for n, (a, b) in enumerate(PAIRS)),
        workbook(Sheet=[("English", "French"), *PAIRS]),
        column(json.dumps({"id": n + 1, "translation": {"en": a, "fr": b}}) for n, (a, b) in enumerate(PAIRS)),
        column(map(json.dumps, PAIRS)),
        '"mine" "yours"\n' + column(f'"{n + 1}" "{a}" "{b}"' for n, (a, b) in enumerate(PAIRS)),
    ],
    ids=["no header", "title and footer", "named columns", "workbook", "JSON objects", "JSON lists", "R"],
)
def test_pairs_are_the_same_however_they_are_saved(content):
    assert pairs_of(content) == PAIRS


def test_a_stray_quote_in_a_tsv_swallows_no_rows():
    rows = [('"Stop, he said', "Halte 1"), *PAIRS]
    assert pairs_of("source\ttarget\n" + column(map("\t".join, rows))) == rows


def test_a_dictionary_is_split_at_the_first_space():
    rows = [(f"{'ba' * (1 + n % 3)}{n}", " ".join("BA" * (1 + n % 3))) for n in range(30)]
    content = ";;; Sounds\n" + column(map("  ".join, rows))
    with pytest.raises(Ambiguous, match="first space"):
        pairs_of(content)
    assert pairs_of(content, separator="space") == rows


MOODS = [f"the soup was number {n},{('calm', 'cross', 'glad')[n % 3]}" for n in range(60)]


@pytest.mark.parametrize("header", ["Tell us about your visit,Mood", "How was it?,Mood", "tweet,mood"])
def test_a_first_row_whose_label_is_unlike_the_others_is_a_header(header):
    data = read("pairs", column([header, *MOODS]))
    assert (data.facts["rows"], data.facts["answers"]) == (60, ["calm", "cross", "glad"])


def test_a_first_row_whose_label_may_only_be_rare_is_asked_about():
    with pytest.raises(Ambiguous, match="first row"):
        read("pairs", column(["tell us about your visit,mood", *MOODS]))
    assert read("pairs", column(MOODS)).facts["rows"] == 60


def test_a_first_row_of_single_words_is_asked_about():
    rows = [(letter * 3, letter.upper() * 2) for letter in "abcdefghijklmnopqrstuvwxyz"]
    content = column(map(",".join, rows))
    with pytest.raises(Ambiguous, match="first row"):
        pairs_of(content)
    assert (pairs_of(content, header="no"), pairs_of(content, header="yes")) == (rows, rows[1:])


def test_pairs_with_a_gap_are_counted_and_left_out(tmp_path):
    file, rows = tmp_path / "pairs.tsv", [("lost", ""), ("NA", "perdu"), *PAIRS]
    file.write_text("one\ttwo\tby\n" + column(f"{a}\t{b}\tme" for a, b in rows), encoding="utf-8")
    data = seqlab.read_data("pairs", file, "One, Two")
    assert (data.facts["rows"], data.facts["missing"], len(data.arrays["held_out"])) == (32, 2, 30)


def test_the_command_trains_on_a_file_and_takes_choices(tmp_path, capsys):
    file = tmp_path / "sales.csv"
    file.write_text(table(["?", *range(1001, 1080)], separator=";").replace(";1", ";1."))
    command = ["train", "--task", "series", "--model", "rnn", "--steps", "1", "--device", "cpu", "--data", str(file)]
    assert main(command) == 2 and "--set decimal=" in capsys.readouterr().err
    assert main([*command, "--column", "NET_SALES", "--set", "decimal=comma", "--json"]) == 0
    data = json.loads(capsys.readouterr().out)["data"]
    assert (data["rows"], data["missing"], data["mean"]) == (80, 1, 1040)
    assert main([*command, "--set", "decimal=comma"]) == 0
    assert "rows: 80, missing: 1" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--task copy --data x.csv", "reads no file"),
        ("--task series --column a", "needs --data"),
        ("--task series --data absent.csv", "Cannot read 'absent.csv'"),
        ("--task pairs --data x.csv --column a", "SOURCE,TARGET"),
        ("--task text --data x.txt --column a", "not a choice for text"),
    ],
)
def test_the_command_refuses_flags_that_do_not_fit(flags, message, capsys):
    assert main(["train", "--model", "rnn", *flags.split()]) == 2
    assert message in capsys.readouterr().err
