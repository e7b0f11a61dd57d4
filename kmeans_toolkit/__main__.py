"""`python -m kmeans_toolkit` is the `kmeans-toolkit` command."""

from kmeans_toolkit.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
