"""Reports as a third-party package would give them. Tests register them by entry point."""

from pathlib import Path

from hmmapps import Recording, SequenceAdapter
from hmmapps.reports import LabellingReport, Peer, Report, Tolerance, escape, number


class Mean(Report):
    title = "The mean"
    data = ("numbers.txt",)
    seeds = {"none": 7}  # noqa: RUF012
    tolerances = {"loose": Tolerance(absolute=0.5)}  # noqa: RUF012
    peers = (Peer("rival", lambda: {"mean": 99.0}, package="numpy"),)
    extra = {"loose": 1.0, "word": "plain", "timings": {"seconds": 1.0}}  # noqa: RUF012
    picture = "dot"

    def measure(self):
        numbers = [float(word) for word in Path("numbers.txt").read_text().split()]
        return {"mean": sum(numbers) / len(numbers), **self.extra}

    def headline(self, ours):
        return f"It is {number(ours['mean'])}, says {escape(ours['word'])}."

    def write(self, paper, ours, peers):
        rows = [[name, own["mean"]] for name, own in {"ours": ours, **peers}.items()]
        paper.table(["Method", "Mean"], rows)
        paper.credits()
        paper.picture(self.picture, ours["word"], lambda figure: figure.subplots().plot(1, "o"))


class Failing(Mean):
    def measure(self):
        raise KeyError("oops")


class Traffic(SequenceAdapter):
    name = "traffic"
    summary = "Tell rush hours from calm ones."

    def read(self, source):
        for file in source.files(".txt"):
            with file.open() as lines:
                cars, labels = zip(*(line.rstrip("\n").split("\t") for line in lines), strict=True)
            yield Recording(list(map(float, cars)), labels, name=file.name)

    def report(self):
        return LabellingReport(self, train="march", test="april", question="Q?", about_data="Ours.")


mean, failing, traffic = Mean(), Failing(), Traffic()
