"""One module a command. Each has `define(flags)` and `run(flags)`, and defines nothing globally."""
