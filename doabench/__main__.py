"""`python -m doabench`."""

from doabench.cli import main

main()
