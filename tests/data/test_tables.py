import datetime

import openpyxl
import pandas as pd
import pytest

from wenda.data.errors import InputError
from wenda.data.reading import ReadOptions, read_examples
from wenda.data.records import RankingExample, ReadingExample

RANKED = [
    RankingExample("Who?", ("a b", "c"), (1, 0), "1"),
    RankingExample("谁？", ("d",), (0,), "2"),
]
ROWS = [["question", "candidate", "label"], ["Who?", "a b", 1], ["Who?", "c", 0], ["谁？", "d", 0]]


@pytest.fixture
def read(tmp_path):
    def read_text(text, task="ranking", labelled=False, **columns):
        path = tmp_path / "data.csv"
        path.write_bytes(text.encode())
        return read_examples(path, task, ReadOptions(columns=columns), labelled=labelled)

    return read_text


def workbook(path, formats=(), **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell, number_format in formats:
            sheet[cell].number_format = number_format
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        "question,candidate,label\nWho?,a b,1\nWho?,c,0\n谁？,d,0",
        "\ufeffQuestion;Sentence;LABEL\r\nWho?;a b;1,0\r\n;;\r\n\r\nWho?;c;0,0\r\n谁？;d;0\r\n",
        'My "best, data\n\n问题,答案,标签\nWho?,a b,是\n谁？,d,否\nWho?,c,否\n',
        'label, qtext, atext\ntrue, Who? , "a b",\nFALSE,Who?,c\n0.0,谁？,d\n',
        '"query"\t"text"\t"label"\n"Who?"\t"a b"\t"1"\n"Who?"\t"c"\t"0"\n"谁？"\t"d"\t"0"\n',
        "Who?\ta b\t1\nWho?\tc\t0\n谁？\td\t0\n",
        "id,Question ID,question,text,label\n7,1,Who?,a b,1\n8,1,,c,0\n9,2,谁？,d,0\n",
        "id,question,text,label\n7,Who?,a b,1\n8,Who?,c,0\n9,谁？,d,0\n",
    ],
)
def test_tables_as_people_save_them(read, text):
    assert read(text, labelled=True) == RANKED


def test_columns_can_be_named(read):
    text = "ask,question,reply,gold\nWho?,x,a b,1\nWho?,y,c,0\n谁？,z,d,0\n"
    assert read(text, question="Ask", label="gold") == RANKED
    with pytest.raises(InputError, match="no column 'grade' among 'ask'"):
        read(text, label="grade")
    with pytest.raises(InputError, match="the role 'passage' is not one of"):
        read(text, passage="reply")


def test_text_stays_text(read):
    answers = ("NA", "null", "007", "1990", "1.50", "nan", "True")
    text = "question,passage,answer\n" + "".join(f"q,p,{answer}\n" for answer in answers)
    assert read(text, "reading") == [ReadingExample("q", ("p",), answers, "1")]


@pytest.mark.parametrize(
    "texts",
    [
        ('"opens', "plain", "last"),
        ('"opens', "plain", 'closes"'),
        ('"A quotation"', "plain"),
        ('"A" and "B"', '"Yes, sir"'),
    ],
)
def test_quotes_in_a_tsv_are_text(read, texts):
    [example] = read("question\tsentence\tlabel\n" + "".join(f"q\t{t}\t0\n" for t in texts))
    assert example.candidates == texts


def test_a_tsv_that_a_program_quoted(read):
    [example] = read('question\ttext\nq\t"a ""b"""\nq\t"two\nlines"\nq\t"a\ttab"\n')
    assert example.candidates == ('a "b"', "two\nlines", "a\ttab")


def test_blank_answers(read, caplog):
    examples = read("question,passage,answer\nq,p1,\nq,p2,a\nr,p3,\n", "reading")
    assert [(e.passages, e.answers) for e in examples] == [(("p1", "p2"), ("a",)), (("p3",), ())]
    assert "taken as unanswerable: 1 (first at line 4)" in caplog.text
    assert read("question,passage,answer\nq,p,\n", "reading")[0].answers is None


def test_an_faq_is_all_correct_only_when_labels_are_needed(read, caplog):
    text = "问题,答案,分类\nq,a,x\n"
    assert read(text)[0].labels is None
    assert read(text, labelled=True) == [RankingExample("q", ("a",), (1,), "1")]
    assert "columns not used: '分类'" in caplog.text


def test_rows_left_out_are_counted(read, caplog):
    header = "question,text,label\n"
    [example] = read(f"Title\n{header}q,a,1\nq,,0\n{header}q,b,0\n\nTotal\n")
    assert example.candidates == ("a", "b")
    assert [message.split(": ", 1)[1] for message in caplog.messages] == [
        "rows above the header left out: 1 (first at line 1)",
        "rows with too few cells, the rest taken as blank: 1 (first at line 8)",
        "rows without a passage or candidate left out: 2 (first at line 4)",
        "repeated header rows left out: 1 (first at line 5)",
    ]


@pytest.mark.parametrize(
    ("task", "text", "message"),
    [
        ("ranking", "question,text,label\n", "no questions"),
        ("ranking", "question,text,label\nq,,1\n", "no questions in it; rows without a passage"),
        ("ranking", "x,y\nu,v\n", "no question column among 'x', 'y'"),
        ("ranking", "0,1,2\nu,v,1\n", "no question column among '0', '1', '2'"),
        ("ranking", "question,text\nq,a\n", "line 2: the question has no labels"),
        ("ranking", "question,answer,ok\nq,a,1\nq,b,0\n", "'ok' may hold labels"),
        ("ranking", "question,passage,answer\nq,p,a\n", "this is reading data"),
        ("ranking", "question,text,answer,label\nq,p,a,1\n", "--column text=NAME"),
        ("ranking", "question,passage,context\nq,a,b\n", "could each be the text"),
        ("ranking", 'question,text,label\nq,"a\nb",1\nq,c,maybe\n', "line 4: .* not 'maybe'"),
        ("ranking", "question,text,label\nq,a,1\nq,b,\n", "line 3: the label is empty"),
        ("ranking", "question,text,label\nq,a,1\n,b,0\n", "line 3: the question is empty"),
        ("ranking", "id,question,text\n1,q,a\n1,r,b\n", "line 3: .* another question at line 2"),
        ("ranking", "id,question,text\n1,q,a\n,r,b\n", "line 3: the id is empty"),
        ("ranking", "question,text,label\nq,a,b,1\n", "line 2: there are more cells"),
        ("ranking", "question,text,label\nq,a,1\nq,a,b,c,1\n", "row 3: there are more cells"),
        ("ranking", "q,a,1\nq,a,b,c,1\n", "row 2: there are more cells"),
        ("ranking", 'question,text,label\nq,"a,1\nq,"b",0\n', 'line 2: a cell opens with "'),
        ("reading", "question,sentence,label\nq,a,1\n", "this is ranking data"),
        ("reading", "question,answer\nq,a\n", "alone are ranking data"),
        ("reading", "question,passage,answers\nq,p,['a']\n", "line 2: .* printed list"),
        pytest.param("ranking", "q,a" + "," * 9999 + "\nq" * 9999, "the limits are", id="vast"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(read, task, text, message):
    with pytest.raises(InputError, match=rf"data\.csv\b.*{message}"):
        read(text, task, labelled=True)


def test_dataframes():
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    assert read_examples(frame, "ranking") == RANKED
    assert read_examples(frame.set_index("question").astype({"label": bool}), "ranking") == RANKED
    years = pd.DataFrame({"question": "q", "passage": ["p", "r"], "answer": [1990, None]})
    for same in (years, years.convert_dtypes()):
        assert read_examples(same, "reading") == [ReadingExample("q", ("p", "r"), ("1990",), "1")]
    lists = pd.DataFrame([{"question": "q", "passages": ["p"], "answers": ["p"]}])
    assert read_examples(lists, "reading") == [ReadingExample("q", ("p",), ("p",), "1")]


def test_a_workbook_with_notes_and_a_title(tmp_path):
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=[["Title"], [], *ROWS])
    assert read_examples(path, "ranking") == RANKED


def test_one_of_several_sheets_must_be_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", train=ROWS[:2], dev=ROWS)
    assert read_examples(f"{path}:dev", "ranking") == RANKED
    with pytest.raises(InputError, match=r"a\.xlsx:NAME with one of 'train', 'dev'"):
        read_examples(path, "ranking")
    with pytest.raises(InputError, match="no such sheet"):
        read_examples(f"{path}:test", "ranking")


def test_cells_read_as_they_are_shown(tmp_path):
    rows = [[], ["question", "passage", "answer"], *(["q", "p", a] for a in (0.125, 7, 1990, "NA"))]
    path = workbook(tmp_path / "a.xlsx", [("C3", "0.0%"), ("C4", "000")], data=rows)
    assert read_examples(path, "reading")[0].answers == ("12.5%", "007", "1990", "NA")


@pytest.mark.parametrize(
    ("answer", "message"), [(datetime.date(1990, 3, 1), "as a date"), ("#N/A", "formula error")]
)
def test_cells_whose_text_is_lost(tmp_path, answer, message):
    path = workbook(
        tmp_path / "a.xlsx", data=[["question", "passage", "answer"], ["q", "p", answer]]
    )
    with pytest.raises(InputError, match=f"row 2: the answer .*{message}"):
        read_examples(path, "reading")


def test_a_damaged_workbook(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=ROWS)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="not a readable xlsx"):
        read_examples(path, "ranking")
