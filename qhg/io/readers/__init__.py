"""The one reader behind every command: files, folders and Python objects as rows of fields."""

from qhg.io.readers.rows import ARTICLE, HEADLINE, PREDICTION, STYLE, BadRow, BadRows, Column, Row
from qhg.io.readers.sources import FORMATS, Source, files_of, read_rows
from qhg.io.readers.streams import STANDARD_INPUT
