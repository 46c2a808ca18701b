"""The log, the writer, and the machinery that read models are built with."""
