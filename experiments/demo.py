"""Prints the bundled model's headlines for the model-written sample articles."""

from pathlib import Path

from qhg.cli.runtime import load_model
from qhg.io.readers import ARTICLE, read_rows

_ARTICLES = Path(__file__).with_name("sample") / "articles.jsonl"


def main() -> None:
    model = load_model("bundled")
    articles = [row.text(ARTICLE) for row in read_rows(_ARTICLES, [ARTICLE])]
    styles = ("question", "editor", "community", "statement")
    headlines = {style: model.generate(articles, style=style) for style in styles}
    for index, article in enumerate(articles):
        print(
            article, *(f"  {style:<11}{headlines[style][index]}" for style in styles), "", sep="\n"
        )


if __name__ == "__main__":
    main()
