"""`python -m playfit`, for machines where scripts are not on the path."""

from playfit.cli.main import main

main()
