"""Python loads this at start. It keeps others' packages from calling anything but the test's own servers."""

import os
import sys

OURS = {("127.0.0.1", port) for port in os.environ["FENCE_PORTS"].split()}


def refuse_others(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        address = arguments if event == "socket.getaddrinfo" else arguments[1]
        if (address[0], str(address[1])) not in OURS:
            raise ConnectionRefusedError(f"Tests may not reach {address[:2]}.")


sys.addaudithook(refuse_others)
