"""The ASGI application. Django spools a whole body before it looks at it, so the size limit stands in front."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from django.conf import settings
from django.core.asgi import get_asgi_application

from banks.errors import TooLarge

Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]

django_application = get_asgi_application()


async def application(scope: dict[str, Any], receive: Receive, send: Send) -> None:
    headers = dict(scope["headers"])
    is_upload = headers.get(b"content-type", b"").startswith(b"multipart/")
    limit = settings.MAX_REQUEST_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    received = 0

    async def receive_within_limit() -> Mapping[str, Any]:
        nonlocal received
        if int(headers.get(b"content-length", 0)) > limit:
            raise TooLarge
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise TooLarge
        return message

    try:
        await django_application(scope, receive_within_limit, send)
    except TooLarge:
        body = json.dumps({"detail": f"A request like this may be {limit >> 20} MB at most. Send it in parts."})
        await send({"type": "http.response.start", "status": 413, "headers": [(b"content-type", b"application/json")]})
        await send({"type": "http.response.body", "body": body.encode()})
