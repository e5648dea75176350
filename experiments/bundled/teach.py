"""The first stage: a teacher, its headlines for every article, and the reader distilled from it."""

import gzip
import json
import logging
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np

from experiments.bundled import bert, corpus, distillation, network, rows, sampling, teacher
from experiments.bundled.network import Parameters
from experiments.bundled.rows import Opening, RowEncoder
from qhg.files import atomic_path
from qhg.layers.reader import VERDICTS
from qhg.text.characters import START

READER_FILE = "reader.npz"
SAMPLES_FILE = "samples.jsonl.gz"

_TEACHER_EPOCHS = 2
_READER_EPOCHS = 3
_CORRUPTED = 4

_log = logging.getLogger(__name__)


def run(corpus_dir: Path, work: Path, bert_name: str, batch_size: int = 64) -> None:
    openings = corpus.map_in_parallel(rows.opening_of, corpus.training_stories(corpus_dir))
    dev = corpus.map_in_parallel(rows.opening_of, corpus.written_stories(corpus_dir, "dev"))
    _log.info("Read %d articles.", len(openings))
    if not (stored := work / "teacher.npz").exists():
        encoder = RowEncoder(rows.inventory(openings))
        first = bert.load(bert_name, encoder.characters, len(VERDICTS))
        trained = teacher.train(first, openings, dev, encoder, _TEACHER_EPOCHS, batch_size)
        network.save(trained, encoder.characters, stored)
    parameters, characters = network.load(stored)
    parameters, encoder = jax.device_put(parameters), RowEncoder(characters)

    if not (work / SAMPLES_FILE).exists():
        _write_samples(parameters, [*openings, *dev], encoder, work / SAMPLES_FILE, batch_size)
    sampled = [
        [START + each[0] for each in record["samples"]]
        for record in corpus.read_records(work / SAMPLES_FILE)[: len(openings)]
    ]
    # The reader will judge a weaker writer than the teacher, so it is shown bad headlines too.
    spoiled = teacher.spoil(
        openings, [(each * _CORRUPTED)[:_CORRUPTED] for each in sampled], openings
    )
    size = len(sampling.TEMPERATURES) + _CORRUPTED
    groups = [
        ([*(text for text, _ in opening.judged), *bad, *own] * size)[:size]
        for opening, own, bad in zip(openings, sampled, spoiled, strict=True)
    ]
    reader = distillation.distil(
        parameters,
        encoder.articles(openings),
        encoder.headlines(groups, size),
        _READER_EPOCHS,
        batch_size,
    )
    network.save(reader, characters, work / READER_FILE)
    teacher.report("reader", reader, dev, openings, encoder, batch_size)


def _write_samples(
    parameters: Parameters,
    openings: Sequence[Opening],
    encoder: RowEncoder,
    path: Path,
    batch_size: int,
) -> None:
    """A line an article: each distinct headline, with the logs of three probabilities.

    They are the teacher's: of writing it, of its being good, and of its being intact.
    """
    articles = encoder.articles(openings)
    headlines = sampling.sample(parameters, articles, 8 * batch_size)
    _log.info("Sampled headlines.")
    likelihoods, verdicts = teacher.score(parameters, articles, headlines, 2 * batch_size)
    wanted = verdicts[..., [VERDICTS.index("good"), VERDICTS.index("intact")]]
    scores = np.dstack([likelihoods, wanted]).astype(float).round(2)
    with atomic_path(path) as scratch, gzip.open(scratch, "wt", 1, encoding="utf-8") as file:
        for group, figures in zip(headlines.tolist(), scores.tolist(), strict=True):
            distinct = dict(zip((encoder.text(ids[1:]) for ids in group), figures, strict=True))
            samples = [[text, *each] for text, each in distinct.items() if text]
            print(json.dumps({"samples": samples}, ensure_ascii=False), file=file)
    _log.info("Scored them.")
