"""DASeq2Seq, its loss, and how it is generated from, explained, saved and loaded."""
