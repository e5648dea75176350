"""Runs `qhg train` up to its first checkpoint within an epoch: `few_steps DATA_DIR SCRATCH`."""

import logging
import os
import sys

import qhg


class _StopAtCheckpoint(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage().startswith("Checkpoint"):
            os._exit(0)


if __name__ == "__main__":
    logging.getLogger("qhg").setLevel(logging.INFO)
    logging.getLogger("qhg").addHandler(_StopAtCheckpoint())
    qhg.train(sys.argv[1], f"{sys.argv[2]}/run", word2vec_epochs=0, checkpoint_minutes=0.4)
