"""A support agent with a memory: a second visit, and a second person, are offered the first visit's fix.

    HINDSIGHT_URL=http://127.0.0.1:8888 HINDSIGHT_API_KEY=... python examples/support_agent.py

It needs only the standard library and an admin's key. It works in a new bank, which it leaves for you to look at.
"""

import json
import os
import uuid
from typing import Any
from urllib.request import Request, urlopen

SERVER = os.environ.get("HINDSIGHT_URL", "http://127.0.0.1:8888").rstrip("/")
BANK = f"support-{uuid.uuid4().hex[:6]}"


def call(method: str, path: str, **body: Any) -> Any:
    headers = {"Authorization": f"Bearer {os.environ['HINDSIGHT_API_KEY']}", "Content-Type": "application/json"}
    request = Request(f"{SERVER}/v1/default/banks/{BANK}{path}", json.dumps(body).encode(), headers, method=method)
    with urlopen(request, timeout=60) as response:
        return json.load(response)


def visit(person: str, opening: str, *later: str) -> str | None:
    """One conversation. Returns the id of the fix that was offered."""
    tags = [f"user:{person}"]
    context = call("POST", "/context", query=opening, tags=tags)
    # A real agent puts context["text"] in its system prompt, and lets a language model answer.
    fix = context["resolution"]
    answer = f"This helped before: {fix['fix']}." if fix else "I have not seen this before. What changed lately?"
    print(f"\n{person}: {opening}")
    for line in context["text"].splitlines():
        print(f"    | {line}")
    print(f"agent: {answer}", *(f"{person}: {words}" for words in later), sep="\n")

    turns = [("user", opening), ("assistant", answer), *(("user", words) for words in later)]
    transcript = json.dumps([{"role": role, "content": words} for role, words in turns])
    call("POST", "/memories", items=[{"content": transcript, "tags": tags}])
    return fix["id"] if fix else None


def main() -> None:
    call("PUT", "")
    call("PATCH", "/config", updates={"support_policy": True, "support_share_fixes": True})
    visit(
        "ana",
        "I keep getting ECONNREFUSED from the auth service. I'm on Ubuntu 22.04 with Node 18.",
        "Sorry, my cat just walked over the keyboard.",
        "Found it: the port mapping in docker-compose.yml was wrong.",
        "By the way, I prefer short answers.",
    )
    visit("ana", "I upgraded to Node 22, and the auth service gives me ECONNREFUSED again.")
    if fix := visit("ben", "Connection refused when I call the auth service. Any idea?"):
        call("POST", f"/memories/{fix}/outcome", worked=True, tags=["user:ben"])
        print("\nIt worked for ben, which confirms the fix.")
    print(f"See the memories at {SERVER}/banks/{BANK}/")


if __name__ == "__main__":
    main()
