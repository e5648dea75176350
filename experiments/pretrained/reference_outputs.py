"""Stores what `transformers` computes with Flan-T5-small, for a test to match.

It needs torch, transformers and sentencepiece, and not qhg, so give it an environment of its own:

python experiments/pretrained/reference_outputs.py > tests/flan-t5-small.json
"""

import json

import torch
import transformers

NAME = "google/flan-t5-small"
# The first is longer than the reach of the relative positions, and the second is padded.
ARTICLES = [
    "Summarize: " + "The harbour ferry will run until midnight from May, the council said. " * 10,
    "Ask a question: Café owners in Port Elm face a 12% rent rise.",
]
HEADLINES = ["Why will the harbour ferry run later?", "Who faces a rent rise in Port Elm?"]


def main() -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    model = transformers.T5ForConditionalGeneration.from_pretrained(NAME).eval()
    inputs = tokenizer(ARTICLES, padding=True, return_tensors="pt")
    labels = tokenizer(HEADLINES, padding=True, return_tensors="pt").input_ids
    with torch.no_grad():
        logits = model(**inputs, labels=labels).logits
    chosen = logits.log_softmax(-1).gather(-1, labels[..., None])[..., 0]
    stored = {
        "transformers": transformers.__version__,
        "backbone": NAME,
        "articles": ARTICLES,
        "headlines": HEADLINES,
        "article_ids": inputs.input_ids.tolist(),
        "headline_ids": labels.tolist(),
        "log_probabilities": [[round(each, 5) for each in row] for row in chosen.tolist()],
        "likeliest": logits.argmax(-1).tolist(),
    }
    print(json.dumps(stored))


if __name__ == "__main__":
    main()
