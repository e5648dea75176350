"""Writes a SavedModel with the vocabulary and beam search inside, to serve without qhg.

It takes words parted by spaces, and writes what `qhg generate --norerank` does.
"""

from absl.flags import FlagValues

from qhg.cli import common
from qhg.generation.controls import Controls


def define(flags: FlagValues) -> None:
    common.add(flags, "model_dir", str, "bundled", "A training folder or a .keras file.")
    common.add(flags, "output", str, None, "A new folder for the SavedModel.")
    common.add(flags, "beam_size", int, Controls().beam_size, "The default signature's beam.")
    common.add(flags, "style", str, None, "Its style; by default the model's own.")


def run(flags: FlagValues) -> None:
    common.require(flags, "output")
    folder = common.writable_folder(flags.output)
    model = common.load_model(flags.model_dir)
    from qhg.generation.export.saved_model import export

    export(model, folder, flags.beam_size, flags.style)
    print(f"The SavedModel is in {flags.output}.")
