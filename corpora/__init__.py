"""The data that `mcptaint.corpora` reads, and the maintainers' scripts that rewrite it. Only the data is installed."""
