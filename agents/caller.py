"""A child process that is called without waiting for it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from crawlmill.agents.children import Nursery
from crawlmill.errors import CrawlmillError


class Caller:
    """A child, and the thread that makes its calls in order."""

    def __init__(self, nursery: Nursery, role: str) -> None:
        self.child, self.thread = nursery.spawn(role), ThreadPoolExecutor(1, role)

    def close(self) -> None:
        """Give up the calls that are under way or waiting."""
        self.thread.shutdown(wait=False, cancel_futures=True)
        self.child.interrupt()
        self.thread.shutdown()
        with suppress(CrawlmillError):
            self.child.end()
