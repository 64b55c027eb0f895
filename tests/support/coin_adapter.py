"""A third-party adapter, as small as the contract allows: a line of H and T is a sequence."""

from typing import Annotated

from hmmapps import Adapter


def write_lines(results, file):
    file.writelines(f"{result}\n" for result in results)


def write_table(results, file):
    file.write("coins\n")
    write_lines(results, file)


class Coins(Adapter):
    name = "coins"
    summary = "Tell a fair coin from a bent one."

    def read(self, source):
        with source.open() as file:
            for number, line in enumerate(file, start=1):
                if set(line.strip()) - set("HT"):
                    raise source.error("expected only H and T", number)
                yield list(line.strip())

    def default_model(self):
        from hmmcore import HMM, Categorical

        tosses = Categorical([[0.5, 0.5], [0.99, 0.01]], symbols=("H", "T"))
        return HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], tosses, states=("f", "b"))

    def fit(self, items, labels):
        return self.default_model().fit(list(items), max_iter=2).model

    def predict(self, model, item, *, shout: Annotated[bool, "Use capitals."] = False):
        coins = "".join(model.viterbi(item).labels)
        return coins.upper() if shout else coins

    def score(self, model, items, labels):
        return {"log_likelihood": model.log_likelihood(list(items))}

    def writers(self):
        return {".csv": write_table, ".txt": write_lines}

    def draw(self, figure, results):
        figure.subplots().set_title(f"$\\notmath{{ {results[0]}$")


adapter = Coins()
