"""Score the shipped English models on test parts.

HMM_DATA=... python benchmarks/tagging_shipped.py
"""

from timing import print_table

from hmmapps import Source
from hmmapps.pos import adapter
from hmmapps.pos.data.conllu import select_tag_column
from hmmapps.pos.shipped.english_models import load_english
from hmmapps.pos.shipped.penn import to_classic_penn


def main() -> None:
    ewt = list(adapter.read(Source("en_ewt-test")))
    ewt_penn = [select_tag_column(sentence, "xpos") for sentence in ewt]
    cases = [
        ("native", "treebank", "treebank"),
        (
            "native",
            "EWT, brought to classic Penn conventions",
            list(map(to_classic_penn, ewt_penn)),
        ),
        ("native", "EWT's XPOS as it is", ewt),
        ("native", "sample-text-test", "sample-text-test"),
        ("universal", "treebank", list(adapter.read(Source("treebank"), tagset="universal"))),
        ("upos", "EWT", ewt),
    ]
    rows = []
    for tagset, title, text in cases:
        scores = adapter.evaluate(text, model=load_english(tagset))
        rows.append(
            [tagset, title, *(f"{100 * scores[k]:.2f}" for k in ("accuracy", "unknown_accuracy"))]
        )
    print_table("Accuracy in percent.", ["Tags", "Test text", "All words", "Unknown words"], rows)


if __name__ == "__main__":
    main()
