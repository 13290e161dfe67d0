from tests.pages.conftest import client, visit

__all__ = ["client", "visit"]
