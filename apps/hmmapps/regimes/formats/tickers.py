"""Tells a ticker from the name of a missing file, which must not be sent to Yahoo."""

import re
from pathlib import Path

from hmmapps import Source
from hmmapps.regimes.data.errors import PriceError

PREFIX = "yahoo:"

# Yahoo's suffixes for exchanges. Any other suffix, as in SPY.CS, may be a file extension.
_EXCHANGES = (
    "AE|AS|AT|AX|BA|BD|BE|BK|BO|BR|CA|CBT|CL|CME|CMX|CN|CO|CR|DE|DU|F|HA|HE|HK|HM|IC|IL|IR|IS|JK|JO|"
    "KL|KQ|KS|KW|L|LS|MC|ME|MI|MU|MX|NE|NS|NYB|NYM|NZ|OL|PA|PR|QA|RG|RO|SA|SAU|SG|SI|SN|SR|SS|ST|"
    "SW|SZ|T|TA|TL|TO|TW|TWO|V|VI|VN|VS|WA"
)
_TICKER = re.compile(
    r"[A-Z]{1,5}"  # SPY
    r"|[A-Z]{1,5}-[A-Z]{1,2}"  # BRK-B
    r"|[A-Z0-9]{2,12}-(?:USD|EUR|GBP|JPY|CAD|AUD|CNY|INR|KRW|BTC|ETH)"
    r"|\^[A-Z0-9-]{1,12}"  # ^GSPC
    r"|[A-Z0-9]{1,7}=[FX]"  # GC=F
    rf"|\^?[A-Z0-9][A-Z0-9&-]{{0,11}}\.(?:{_EXCHANGES})"  # 7203.T
)
_ANY_SYMBOL = re.compile(r"[A-Z0-9^][A-Z0-9&=._-]{0,29}")
_PRICE_FILE_EXTENSIONS = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".csv.gz", ".zip")


def parse_ticker(source: Source) -> str | None:
    """The ticker that an input names, or None if it is to be read as a file."""
    if not source.is_missing:
        return None
    name = source.given
    if name.startswith(PREFIX):
        if not _ANY_SYMBOL.fullmatch(ticker := name.removeprefix(PREFIX).upper()):
            raise PriceError("this is not a ticker")
        return ticker
    if not _TICKER.fullmatch(name):
        raise PriceError(
            "no such file, and no such name in `hmm data list`; "
            f"write a ticker in capitals, as in SPY, or after {PREFIX}"
        )
    for extension in _PRICE_FILE_EXTENSIONS:
        for file in Path(name + extension), Path(name + extension.upper()):
            if file.is_file() and not _is_our_output(file):
                raise PriceError(f"give {file} for that file, or {PREFIX}{name} for the ticker")
    return name


def _is_our_output(file: Path) -> bool:
    """Whether the file is a daily table, so that `label SPY -o SPY.csv` can be run again."""
    with Source(file).open_binary() as binary:
        return b"p_bear" in binary.readline(1000)
