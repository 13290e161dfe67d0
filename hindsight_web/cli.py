import sys

from django.core.management import execute_from_command_line

from banks.errors import Refusal


def main() -> None:
    try:
        execute_from_command_line(["hindsight-web", *sys.argv[1:]])
    except Refusal as refusal:
        sys.exit(str(refusal))
