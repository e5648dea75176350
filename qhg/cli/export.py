"""Exports a SavedModel that includes the vocabulary and beam search, to serve without qhg.

Its input is space-separated words, and it searches and ranks as `qhg generate` does. A model on a
backbone, such as `zh-large` or `en`, cannot be exported; use `qhg serve`.
"""

from absl.flags import FlagValues

from qhg.cli import options, outputs, runtime
from qhg.cli.options import add
from qhg.generation.controls import Controls


def define(flags: FlagValues) -> None:
    options.add_model_flag(flags)
    add(flags, "output", str, None, "New folder to write the SavedModel to.")
    add(flags, "beam_size", int, Controls().beam_size, "Beam width of the default signature.")
    add(flags, "style", str, None, "Style of the default signature. By default, the model's.")


def run(flags: FlagValues) -> None:
    options.require(flags, "output")
    folder = outputs.writable_folder(flags.output)
    model = runtime.load_model(flags.model_dir)
    from qhg.generation.export.saved_model import export

    export(model, folder, flags.beam_size, flags.style)
    print(f"The SavedModel is in {flags.output}.")
