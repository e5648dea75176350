"""Every layout, and every way of saving a table, gives the same two invented pairs."""

import csv
import gzip
import io
import json
import tarfile

import openpyxl
import pandas as pd
import pytest

from qhg.errors import InputError
from qhg.io.readers import ARTICLE, HEADLINE, BadRow, read_rows, streams
from qhg.text.cleaning import clean

PAIRS = [("地铁延时运营。\n末班车改为零点。", "地铁为何延时？"), ("苹果丰收。", "果农高兴吗？")]
RECORDS = [{"article": article, "headline": headline} for article, headline in PAIRS]


def read(source, columns=(ARTICLE, HEADLINE), **options):
    def texts(row):
        try:
            return tuple(clean(row.text(column)) for column in columns)
        except BadRow as error:
            return f"{row.where.rpartition(', ')[2]}: {error}"

    return [texts(row) for row in read_rows(source, columns, **options)]


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content if isinstance(content, bytes) else content.encode()
    path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return path


def table(header=("article", "headline"), rows=PAIRS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def nitf(article, headline, doctype='<!DOCTYPE nitf SYSTEM "absent.dtd">'):
    body = "".join(f"<p>{line}</p>" for line in ["LEAD: 导语", *article.splitlines()])
    return (
        f"{doctype}<nitf><head><title>别名</title></head><body><body.head><hedline>"
        f"<hl1>{headline}</hl1></hedline></body.head><body.content>"
        f'<block class="lead_paragraph"><p>导语</p></block><block class="full_text">{body}</block>'
        "</body.content></body></nitf>"
    )


FILES = {
    "a.jsonl": "\ufeff" + json_lines(RECORDS).replace("\n", "\r\n\r\n"),
    "a.JSONL.gz": json_lines(RECORDS),
    "array.json": json.dumps(RECORDS),
    "pretty.json": json.dumps(RECORDS, indent=2),
    "objects.json": "".join(json.dumps(record, indent=2) for record in RECORDS),
    "news2016zh.json": json_lines({"title": h, "content": a, "desc": "摘要"} for a, h in PAIRS),
    "cnewsum.jsonl": json_lines(
        {"article": a.split("\n"), "summary": " ".join(h)} for a, h in PAIRS
    ),
    "nlpcc.txt": json_lines(
        {"summarization": h, "article": a.replace("\n", "<Paragraph>")} for a, h in PAIRS
    ),
    "PART_III.txt": "".join(
        f"<doc id={n}>\n <summary>\n  {h}\n </summary>\n <short_text>\n"
        + a.replace("\n", "<BR/>")
        + "\n </short_text>\n</doc>\n"
        for n, (a, h) in enumerate(PAIRS)
    ),
    "sogou.dat": "".join(
        f"<doc>\n<url>a?x=1&y=2</url>\n<contenttitle>{h}</contenttitle>\n<content>"
        + a.replace("\n", "\ue40c")
        + "</content>\n</doc>\n"
        for a, h in PAIRS
    ),
    "QHG_corpus.txt": "".join(a.replace("\n", "<br>") + f"\t\t{h}\n" for a, h in PAIRS),
    "plain.csv": table(),
    "excel.csv": "\ufeff" + table((" Body ", "TITLE"), delimiter=";", quoting=csv.QUOTE_ALL),
    "titled.csv": "标题,\n内容\n\n" + table(("正文", "标题"), [PAIRS[0], (), ("", ""), PAIRS[1]]),
    "fenced.csv": f"```csv\n{table()}```\n",
    "joined.csv": table(rows=PAIRS[:1]) + table(rows=PAIRS[1:]),
    "mac.tsv.gz": table(("text", "title"), delimiter="\t").replace("\r\n", "\r"),
    "unicode-text.txt": table(delimiter="\t"),
}


@pytest.mark.parametrize("name", FILES)
def test_files(tmp_path, name):
    assert read(saved(tmp_path, name, FILES[name])) == PAIRS


@pytest.mark.parametrize("name", ["a.jsonl", "array.json", "plain.csv", "QHG_corpus.txt"])
def test_standard_input(monkeypatch, name):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FILES[name].encode())))
    assert read("-") == PAIRS


@pytest.mark.parametrize("source", [RECORDS, PAIRS, pd.DataFrame(PAIRS, columns=["内容", "Title"])])
def test_python_objects(source):
    assert read(source) == PAIRS


def test_a_missing_value_in_a_data_frame_is_blank():
    assert read(pd.DataFrame({"article": ["甲", None], "title": [pd.NA, 7]})) == [
        ("甲", ""),
        ("", "7"),
    ]


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["说明"])
    sheet = workbook.create_sheet()
    for row in [["十二月稿件"], [], [None, "正文", "标题"], *([None, *pair] for pair in PAIRS)]:
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == PAIRS


def test_a_folder_is_thucnews_for_pairs_and_whole_articles_otherwise(tmp_path):
    for name, (article, headline) in zip(["体育/2.txt", "体育/10.txt"], PAIRS, strict=True):
        saved(tmp_path, name, f"{headline}\n\u3000\u3000{article}\n")
    saved(tmp_path, ".DS_Store", b"\xff")
    assert read(tmp_path) == PAIRS
    assert read(tmp_path, [ARTICLE]) == [(f"{headline}\n{article}",) for article, headline in PAIRS]


def test_an_archive_of_nitf_stories(tmp_path):
    with tarfile.open(tmp_path / "01.tgz", "w:gz") as archive:
        for number, pair in enumerate(PAIRS):
            archive.add(saved(tmp_path, f"{number}.xml", nitf(*pair)), f"01/02/{number}.xml")
    assert read(tmp_path / "01.tgz") == PAIRS


def test_xml_entities_are_never_expanded(tmp_path):
    doctype = (
        f'<!DOCTYPE nitf [<!ENTITY own SYSTEM "{saved(tmp_path, "own.txt", "私密").as_uri()}">]>'
    )
    (row,) = read(saved(tmp_path, "a.xml", nitf("&own;", "标题", doctype)))
    assert "never expanded" in row


def test_parallel_files(tmp_path):
    source = saved(tmp_path, "src.txt", "地铁￨n 延时\r运营 -lrb- 试行 -rrb-\n苹果 丰收\n")
    target = saved(tmp_path, "tgt.txt", "<t> 为何 延时 </t>\n高兴 吗\n")
    assert read([source, target], format="parallel")[0] == ("地铁延时运营(试行)", "为何延时")
    with pytest.raises(InputError, match="has 2 lines, but .* has 1"):
        read([source, saved(tmp_path, "short.txt", "为何\n")], format="parallel")


def test_another_encoding_is_named_and_can_be_given(tmp_path):
    path = saved(tmp_path, "a.csv", table().encode("gb18030"))
    with pytest.raises(InputError, match="a.csv is not utf-8.*--encoding=gb18030"):
        read(path)
    assert read(path, encoding="gb18030") == PAIRS


def test_unusual_and_ambiguous_columns(tmp_path):
    path = saved(tmp_path, "a.csv", table(("稿件", "题目")))
    with pytest.raises(InputError, match="found 稿件, 题目.*--article_column"):
        read(path)
    assert read(path, [ARTICLE.or_called("稿件"), HEADLINE.or_called("题目")]) == PAIRS
    for header in (("body", "title", "text"), ("article", "title", "article")):
        with pytest.raises(InputError, match="could each be the article"):
            read(saved(tmp_path, "b.csv", table(header, [("甲", "乙", "丙")])))


def test_a_very_long_cell(tmp_path):
    assert read(saved(tmp_path, "a.csv", table(rows=[("长" * 500_000, "短")]))) == [
        ("长" * 500_000, "短")
    ]


@pytest.mark.parametrize(
    ("name", "line", "reason"),
    [
        ("a.jsonl", '{"article": "甲', "not valid JSON"),
        ("a.jsonl", "[1]", "not a JSON object"),
        ("a.jsonl", '{"article": {"a": 1}, "headline": "乙"}', "the article is not text"),
        ("a.jsonl", '{"a":' * 200 + "1" + "}" * 200, "nested past"),
        ("a.jsonl", "[" * 100_000, "nested past"),
        ("a.csv", '"甲,乙', "a quote is not closed"),
        ("a.csv", "甲,乙,丙", "3 cells"),
    ],
)
def test_a_bad_row_is_named_by_line_and_shifts_no_other(tmp_path, name, line, reason):
    good = json_lines(RECORDS[1:]) if name == "a.jsonl" else ",".join(PAIRS[1]) + "\n"
    header = "\n" if name == "a.jsonl" else "article,headline\n"
    first, bad, last = read(saved(tmp_path, name, header + good + line + "\n" + good))
    assert first == last == PAIRS[1]
    assert bad.startswith(f"line 3: {reason}")


def test_tsv_without_quoting_keeps_its_quotes(tmp_path):
    path = saved(tmp_path, "a.tsv", 'article\theadline\n"好"他说\t甲\n"开\t乙\n丙\t丁\n')
    assert read(path) == [('"好"他说', "甲"), ('"开', "乙"), ("丙", "丁")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"article": "' + "长" * 5000),
        ("a.json", '[{"article": [' + '"长",\n' * 50_000),
        ("a.csv", 'article,headline\n"' + "长\n" * 5000),
        ("a.txt", "长" * 5000),
        ("a.dat", "<doc>\n" + "长\n" * 5000),
    ],
)
def test_a_record_past_the_limit_is_refused(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(streams, "MAX_RECORD_CHARACTERS", 1000)
    with pytest.raises(InputError, match="over the limit of 1,000 characters"):
        read(saved(tmp_path, name, content))


def test_a_gzip_bomb_is_refused(tmp_path):
    with pytest.raises(InputError, match="expands to over the limit"):
        read(saved(tmp_path, "a.jsonl.gz", b"\n" * (streams.EXPANSION_ALLOWED_BYTES + 1)))


@pytest.mark.parametrize("name", ["a.xlsx", "a.jsonl.gz", "a.tgz", "a.pdf"])
def test_a_file_that_is_not_what_its_name_says_is_named(tmp_path, name):
    (tmp_path / name).write_text("article,headline")
    with pytest.raises(InputError, match=name):
        read(tmp_path / name)


@pytest.mark.parametrize("between", [[], [("丙", "丁")], [("", "丁"), ("戊", "己")]])
@pytest.mark.parametrize("opens", [0, 1])
@pytest.mark.parametrize("closes", [0, 1])
def test_quotes_in_different_rows_of_unquoted_tsv_are_no_pair(tmp_path, between, opens, closes):
    first, last = ["甲", "乙"], ["电视", "屏幕"]
    first[opens], last[closes] = '"开', '65"'
    rows = [tuple(first), *between, tuple(last)]
    text = "".join("\t".join(row) + "\n" for row in [("article", "headline"), *rows])
    assert read(saved(tmp_path, "a.tsv", text)) == rows


def test_quoted_tsv_keeps_its_tabs_and_line_breaks(tmp_path):
    rows = [
        ("甲\n\t乙\n\t丙", "丁"),
        ("甲", '乙\n\t65"'),
        ("甲\t乙", "丙"),
        ("甲", "表\n一\t二\n完"),
    ]
    path = saved(tmp_path, "a.tsv", table(rows=rows, delimiter="\t"))
    assert [tuple(row.fields.values()) for row in read_rows(path)] == rows


def test_tsv_of_one_column(tmp_path):
    assert len(read(saved(tmp_path, "a.tsv", "article\na, b\nc\n"), [ARTICLE])[0]) == 1
    with pytest.raises(InputError, match="line 2: .* line 4, or these may be separate rows"):
        read(saved(tmp_path, "b.tsv", 'article\n"开\n乙\n电视65"\n'), [ARTICLE])


@pytest.mark.parametrize(
    ("held", "rival"),
    [
        *((held, "正文") for held in [1042, "A-17", "第3篇", "Article 12", "a/b.html", "地铁", ""]),
        (1042, "稿件"),
    ],
)
def test_an_article_column_of_ids_is_refused_unless_it_is_chosen(held, rival):
    records = [{"article": held, rival: article * 3} for article, _ in PAIRS]
    with pytest.raises(InputError, match=f"'article' holds .* '{rival}' holds .*--article_column"):
        read(records, [ARTICLE])
    assert len(read(records, [ARTICLE.or_called("article")])) == 2


def test_one_odd_article_beside_a_longer_column_is_read():
    records = [{"article": text, "content": "长文。" * 9} for text in ("N/A", "甲。", "乙。")]
    assert len(read(records, [ARTICLE])) == 3


def test_a_sheet_that_is_left_out_is_named(tmp_path, caplog):
    workbook = openpyxl.Workbook()
    for title, header in (("一月", "正文"), ("二月", "稿件"), ("三月", "正文")):
        sheet = workbook.create_sheet(title)
        sheet.append([header, "标题"])
        sheet.append([PAIRS[0][0].replace("\n", "_x000D_\n"), PAIRS[0][1]])
    sheet.sheet_state = "hidden"
    workbook.save(tmp_path / "a.xlsx")
    assert [tuple(row.fields.values()) for row in read_rows(tmp_path / "a.xlsx")] == PAIRS[:1]
    renamed, hidden = caplog.messages
    assert "sheet 二月: no article column" in renamed and "found 稿件, 标题" in renamed
    assert "sheet 三月: it is hidden" in hidden


@pytest.mark.parametrize("name", ["a.dat", "a.xml", "a.xml.gz"])
@pytest.mark.parametrize("corpus", ["sogou.dat", "PART_III.txt"])
@pytest.mark.parametrize(
    "wrapped",
    [
        lambda docs: f"<docs>\n{docs}</docs>\n",
        lambda docs: f'\ufeff<?xml version="1.0"?>\n<!-- x -->\n<root n="2">{docs}</root>',
        lambda docs: "<docs>" + docs.replace("\n", "") + "</docs>",
    ],
)
def test_a_corpus_wrapped_in_a_root(tmp_path, name, corpus, wrapped):
    assert read(saved(tmp_path, name, wrapped(FILES[corpus]))) == PAIRS
