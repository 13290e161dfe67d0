"""A first call to a bank, ready to paste."""

import json
import shlex
from urllib.parse import quote

from django.http import HttpRequest

EXAMPLE = "Mara runs Node 20 on Debian."


def first_calls(request: HttpRequest, bank_id: str, key: str = "YOUR_API_KEY") -> dict[str, str]:
    server = f"{request.scheme}://{request.get_host()}"
    bank = json.dumps(bank_id, ensure_ascii=False)
    python = [
        "# pip install hindsight-client",
        "from hindsight_client import Hindsight",
        "",
        "with Hindsight(",
        f"    base_url={json.dumps(server)},",
        f'    api_key="{key}",',
        ") as client:",
        f'    client.retain({bank}, "{EXAMPLE}")',
        f'    found = client.recall({bank}, "What does Mara run?")',
        "    print(found.results[0].text)",
    ]
    route = f"{server}/v1/default/banks/{quote(bank_id, safe='')}/memories"
    curl = [
        f"curl {shlex.quote(route)}",
        f"-H 'Authorization: Bearer {key}'",
        "-H 'Content-Type: application/json'",
        f"-d '{json.dumps({'items': [{'content': EXAMPLE}]})}'",
    ]
    return {"python": "\n".join(python), "curl": " \\\n  ".join(curl)}
