"""``btlasso next``: choose the comparisons to make next, from a saved model."""

from .finishing import MOST_PRINTED, finish
from .flags import Flags
from .reading import load_model, read_fixtures

_ADAPTIVE = "Results chose these pairs, so fit the study with --pairing adaptive."


def run(flags: Flags) -> None:
    """Write the pairs, and print them."""
    model = load_model(flags.saved, "next_pairs")
    options = flags.given("top", "new", "among")
    if flags.exclude:
        options["exclude"] = read_fixtures(flags, flags.exclude)
    table = model.next_pairs(flags.n, **options)
    text = table.to_string(index=False, max_rows=MOST_PRINTED)
    finish(flags, [text], {"pairs": table}, [_ADAPTIVE])
