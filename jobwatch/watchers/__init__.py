"""All reading of logs. Every source becomes a seekable store of bytes."""
