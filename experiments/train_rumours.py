"""Fits the fact check's test for a report that refutes its own opening.

python -m experiments.train_rumours --corpus_dir=corpora/zh

It learns from the invented articles of the kind `denial`, against the other invented ones and real
training articles. Few of those refute anything, so all count as if they did not.
"""

import json
import random
from pathlib import Path

import numpy as np
from absl import app, flags
from scipy import special
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from experiments.bundled import corpus, invented
from qhg.files import write_json
from qhg.text.facts import rumours

_CORPUS_DIR = flags.DEFINE_string("corpus_dir", None, "See the bundled card.", required=True)
_OUTPUT_DIR = flags.DEFINE_string("output_dir", "qhg/pretrained", "For the weights.")

FIGURES_FILE = Path(__file__).parent / "results" / "rumours.json"

_REAL_ARTICLES, _LEAST_ARTICLES, _FEATURES, _REGULARIZATION, _FOLDS = 8000, 8, 3000, 0.3, 7
_SHORT = 60
# A false alarm only costs some sound headlines, and a miss publishes a rumour.
_LEAST_CHANCE = 0.25


def main(_: list[str]) -> None:
    made_up = invented.kinds()
    real = random.Random(0).sample(corpus.training_stories(Path(_CORPUS_DIR.value)), _REAL_ARTICLES)
    texts = made_up | {story.article: "real" for story in real}
    # Without very short reports, it would take shortness for a sign.
    sound = (text for text, kind in texts.items() if kind != "denial")
    texts |= {text[: text.find("。") + 1][:_SHORT]: "short" for text in list(sound)[::2]}
    kinds = np.array(list(texts.values()))
    counter = CountVectorizer(analyzer=rumours.features, min_df=_LEAST_ARTICLES)
    counts, refutes = counter.fit_transform(list(texts)), kinds == "denial"
    regression = LogisticRegression(C=_REGULARIZATION, max_iter=300)
    chooser = SelectFromModel(regression, threshold=-np.inf, max_features=_FEATURES)
    model = make_pipeline(chooser, regression)

    # Unshuffled, so that a fold mostly holds other subjects than the rest.
    folds = list(StratifiedKFold(_FOLDS).split(counts, kinds))
    chances = cross_val_predict(model, counts, refutes, cv=folds, method="predict_proba")[:, 1]
    figures = {
        kind: np.mean(chances[kinds == kind] > _LEAST_CHANCE).round(4)
        for kind in sorted(set(kinds))
    }
    write_json(FIGURES_FILE, {"flagged": figures})
    print(json.dumps(figures))

    model.fit(counts, refutes)
    names = counter.get_feature_names_out()[chooser.get_support()]
    stored = {
        "format_version": rumours.FORMAT_VERSION,
        "threshold": round(special.logit(_LEAST_CHANCE) - regression.intercept_[0], 3),
        "weights": dict(zip(names, regression.coef_[0].round(3).tolist(), strict=True)),
    }
    write_json(Path(_OUTPUT_DIR.value, rumours.RUMOURS_FILE), stored, indent=None)


if __name__ == "__main__":
    app.run(main)
