import pytest

from handover.code.revision import Code

SESSION = '''\
LIMIT = 2000


class Session:
    """A running shell."""

    def read(self, size):
        output = self.pipe.read(size)
        # Long output is cut before anyone sees it.
        output = output[:LIMIT]
        return output.decode("utf-8")

    def close(self):
        self.pipe.close()
        self.pipe = None


def retry_upload(bucket, attempts):
    for attempt in range(attempts):
        sleep(backoff(attempt))
        if bucket.upload(timeout=30):
            return True
    return False
'''


@pytest.fixture
def tools(repo):
    """`repo` with a committed `tools/session.py`."""
    repo.write("tools/session.py", SESSION)
    repo.commit()
    return repo


@pytest.fixture
def open_code(tools):
    opened = []

    def open_code():
        opened.append(Code(tools.project()))
        return opened[-1]

    yield open_code
    for code in opened:
        code.objects.close()
