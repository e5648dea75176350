"""Stores what `transformers` computes with real checkpoints, for the tests to match.

It needs torch, transformers and sentencepiece, and not qhg, so give it an environment of its own:

python experiments/pretrained/reference_outputs.py t5 > tests/flan-t5-small.json
python experiments/pretrained/reference_outputs.py bert > tests/bert-base-chinese.json
"""

import json
import sys
from typing import Any

import torch
import transformers

T5_NAME, BERT_NAME = "google/flan-t5-small", "google-bert/bert-base-chinese"
# The first is longer than the reach of the relative positions, and the second is padded.
ARTICLES = [
    "Summarize: " + "The harbour ferry will run until midnight from May, the council said. " * 10,
    "Ask a question: Café owners in Port Elm face a 12% rent rise.",
]
HEADLINES = ["Why will the harbour ferry run later?", "Who faces a rent rise in Port Elm?"]
# With capitals, an accent, words of several pieces, and a character that the checkpoint lacks.
CHINESE_ARTICLES = [
    "青河地铁3号线2031年起延长运营，票价涨12.5%；乘客可用QingheMetro App（试用版）购票。",
    "《远山Café》为何改名龘？",
]
# The states after this many layers are stored, and of them one feature in so many.
DEPTH, STRIDE = 2, 128


def t5() -> dict[str, Any]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5_NAME)
    model = transformers.T5ForConditionalGeneration.from_pretrained(T5_NAME).eval()
    inputs = tokenizer(ARTICLES, padding=True, return_tensors="pt")
    labels = tokenizer(HEADLINES, padding=True, return_tensors="pt").input_ids
    logits = model(**inputs, labels=labels).logits
    chosen = logits.log_softmax(-1).gather(-1, labels[..., None])[..., 0]
    return {
        "backbone": T5_NAME,
        "articles": ARTICLES,
        "headlines": HEADLINES,
        "article_ids": inputs.input_ids.tolist(),
        "headline_ids": labels.tolist(),
        "log_probabilities": _rounded(chosen),
        "likeliest": logits.argmax(-1).tolist(),
    }


def bert() -> dict[str, Any]:
    # Its vocabulary has no capitals, although its settings say to keep them.
    tokenizer = transformers.AutoTokenizer.from_pretrained(BERT_NAME, do_lower_case=True)
    model = transformers.BertModel.from_pretrained(BERT_NAME).eval()
    inputs = tokenizer(CHINESE_ARTICLES, padding=True, return_tensors="pt")
    states = model(**inputs, output_hidden_states=True).hidden_states[DEPTH]
    return {
        "backbone": BERT_NAME,
        "articles": CHINESE_ARTICLES,
        "article_ids": inputs.input_ids.tolist(),
        "depth": DEPTH,
        "stride": STRIDE,
        "states": _rounded(states[inputs.input_ids > 0][:, ::STRIDE]),
    }


def _rounded(rows: Any) -> list[list[float]]:
    return [[round(each, 5) for each in row] for row in rows.tolist()]


def main(kind: str) -> None:
    with torch.no_grad():
        stored = {"t5": t5, "bert": bert}[kind]()
    print(json.dumps({"transformers": transformers.__version__, **stored}))


if __name__ == "__main__":
    main(*sys.argv[1:])
