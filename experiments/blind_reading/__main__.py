"""Writes a blind sheet of several systems' headlines, and totals the verdicts typed for it.

python -m experiments.blind_reading sheet --references=corpora/zh/written-test.jsonl.gz \\
    --rows=200 --systems=new=new.jsonl,old=old.jsonl --parts=2 --directory=runs/reading
python -m experiments.blind_reading total --directory=runs/reading --output=totals.json
"""

import sys
from pathlib import Path

from absl import app, flags

from experiments.blind_reading.inputs import read_inputs
from experiments.blind_reading.key import KEY_FILE, Key
from experiments.blind_reading.sheet import write_sheet
from experiments.blind_reading.totals import table, totals
from experiments.blind_reading.verdicts import verdicts_by_number
from qhg.cli import options
from qhg.errors import InputError
from qhg.files import write_json

FLAGS = flags.FLAGS
flags.DEFINE_string("directory", None, "The folder of the sheet, key and verdicts.", required=True)
flags.DEFINE_string("references", None, "sheet: articles with their headlines.")
flags.DEFINE_multi_string("systems", [], "sheet: name=file, for each output of `qhg generate`.")
flags.DEFINE_integer("rows", None, "sheet: takes only this many first articles.", lower_bound=1)
flags.DEFINE_bool("reference", True, "sheet: has the references' own headlines judged too.")
flags.DEFINE_integer("candidates", 5, "sheet: the most from a system for an article.", 1)
flags.DEFINE_integer("opening", 500, "sheet: the characters shown of an article.", lower_bound=1)
flags.DEFINE_integer("parts", 1, "sheet: divides it among this many readers.", lower_bound=1)
flags.DEFINE_integer("seed", 0, "sheet: seeds the shuffle.")
flags.DEFINE_multi_string("verdicts", [], "total: files; by default the folder's verdicts*.txt.")
flags.DEFINE_string("output", None, "total: a JSON file for the totals, which quote no text.")


def sheet() -> None:
    options.require(FLAGS, "references", "systems")
    files = options.named(FLAGS, "systems")
    inputs = read_inputs(FLAGS.references, files, FLAGS.rows, FLAGS.candidates, FLAGS.reference)
    print(*write_sheet(*inputs, FLAGS.directory, FLAGS.parts, FLAGS.opening, FLAGS.seed), sep="\n")


def total() -> None:
    key = Key.load(Path(FLAGS.directory, KEY_FILE))
    found = totals(key, verdicts_by_number(key, FLAGS.directory, options.paths(FLAGS.verdicts)))
    print(table(found))
    articles = next(iter(found.values()))["articles"]
    print(
        f"\nPercent of {articles} articles, by first headline. Wilson's 95% interval in brackets."
    )
    if FLAGS.output:
        write_json(FLAGS.output, found)


def main(argv: list[str]) -> None:
    if not (action := {"sheet": sheet, "total": total}.get(" ".join(argv[1:]))):
        sys.exit("blind_reading: say `sheet` or `total`. See --help.")
    try:
        action()
    except (InputError, OSError) as error:
        sys.exit(f"blind_reading: {error}")


if __name__ == "__main__":
    app.run(main)
