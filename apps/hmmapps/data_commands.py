"""`hmm data list` and `hmm data fetch`."""

from hmmapps.messages import say


def list_datasets() -> None:
    """Show every name in the catalogue, and whether its data is on this machine."""
    from hmmdata import CATALOGUE, locate

    width = max(map(len, CATALOGUE))
    print(f"{'name':<{width}}  {'where':<8}  what [licence]")
    for name, dataset in CATALOGUE.items():
        if dataset.shipped:
            where = "shipped"
        elif locate(name):
            where = "here"
        else:
            where = "download" if dataset.url else "by hand"
        print(f"{name:<{width}}  {where:<8}  {dataset.description} [{dataset.licence}]")


def fetch_dataset(name: str, /) -> None:
    """Download a data set if it is not here yet, and print its path.

    Args:
        name: A name from `hmm data list`.
    """
    from hmmapps.sources import fetch
    from hmmdata import CATALOGUE

    print(fetch(name))
    say(f"credit: {CATALOGUE[name].credit}; licence: {CATALOGUE[name].licence}")
