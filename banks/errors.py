"""The errors we show to users. Each way in (API, pages, background work) renders them in one place."""


class Refusal(Exception):
    """Something that cannot be done as asked. The message is a plain sentence with the cause and the cure."""

    status = 400


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Unprocessable(Refusal):
    status = 422


class Unavailable(Refusal):
    status = 503
